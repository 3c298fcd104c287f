"""Every word that the console shows can be translated.

`MARKING=people,rules/form pytest tests/agentops/test_marking.py` checks only the paths that contain
one of those. docs/languages.md says how to mark a string, and how to excuse one.
"""

import os
from pathlib import Path

import pytest

from tests.agentops.unmarked import in_python, in_script, in_template

pytestmark = pytest.mark.once

ROOT = Path(__file__).resolve().parents[2]
FINDERS = {".html": in_template, ".py": in_python, ".js": in_script}
AREAS = [
    "templates",
    "static",
    "agentops/console",
    "agentops/login",
    "agentops/presenting",
    "agentops/templatetags",
    "turns/actions",
    "turns/batches",
    "turns/reports",
    "approvals/people",
    "approvals/requests",
]


@pytest.mark.parametrize("area", AREAS)
def test_every_string_is_marked_for_translation(area):
    wanted = os.environ.get("MARKING", "").split(",")
    unmarked = [
        f"{path.relative_to(ROOT)}:{line}: {words}"
        for path in sorted((ROOT / area).rglob("*"))
        if path.name != "attributes.html"  # It is the inside of a tag.
        if path.suffix in FINDERS and any(part in str(path.relative_to(ROOT)) for part in wanted)
        for line, words in sorted(FINDERS[path.suffix](path.read_text()))
    ]
    if unmarked:
        pytest.fail("\n".join(["Not marked for translation:", *unmarked]), pytrace=False)


def test_words_planted_in_a_template_are_found():
    source = """{% translate "Marked" %} {# A comment #} <code>agentops up</code> {{ n }} &middot;
        {% blocktranslate trimmed %}Marked
        too{% endblocktranslate %} <b translate="no">Acme</b> {{ at|date:"j M Y" }}
        <p class="two words">Plain {{ value }} text</p>
        <input aria-label="Search" placeholder="{% translate 'Marked' %}">
        {% include "a/b.html" with title="No rows" text=_("Marked as well") icon="check" %}
        {{ name|default:"nobody" }}
        {{ rows|pluralize }}"""
    assert sorted(in_template(source)) == [
        (4, "Plain text"),
        (5, "Search"),
        (6, "No rows"),
        (7, "nobody"),
        (8, "rows|pluralize"),
    ]


@pytest.mark.parametrize("words", ["Tool's mode", "In 7 days", "API tokens"])
def test_a_short_label_is_found(words):
    assert list(in_python(f"label = {words!r}")) == [(1, words)]


def test_words_planted_in_python_are_found():
    source = '''"""A docstring."""
refuse("That is wrong.", code="not_right")
label = "Name"
left = f"{count} left"
built = _(f"Hello {name}")
fine = _("Hello %(name)s") % {"name": "Some one"}
logger.info("It went well")
stored = gettext_noop("Kept as it is")
prompt = "Be brief."  # Not translated: for the model.
# Not translated: stored.
reasons = ["No longer wanted"]
path = f"console/{name}.html"
'''
    assert list(in_python(source)) == [
        (2, "That is wrong."),
        (3, "Name"),
        (4, "{} left"),
        (5, "f'Hello {name}'"),
        (6, "Some one"),
    ]


def test_words_planted_in_a_script_are_found():
    source = """// It's a "comment of words".
        if (event.key === "Enter") row.closest("main table").focus();
        note.textContent = "offline";
        show(`${count} rows chosen`);
        note.textContent = note.dataset.offline;"""
    assert list(in_script(source)) == [(3, "offline"), (4, "${count} rows chosen")]
