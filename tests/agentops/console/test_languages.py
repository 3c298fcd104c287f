"""From `agentops translate` to translated pages and mail, in a language that brackets English."""

import gettext
import io
import re
import shutil
import subprocess

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command

from agentops.settings.languages import languages_in
from approvals.models import User
from tests.agentops.api.caller import Caller
from tests.agentops.console.pages import Page, client_of, request_path, turn_path, visit
from tests.support.missing import skip_for_lack_of
from tests.turns.notifications.conftest import hooks, office, smtp  # noqa: F401
from turns.actions.rules import save_rule

OPEN, CLOSE = "⟦", "⟧"
SCREENS = {
    "sam": ["", "preferences/", "tokens/", "security/", "notifications/"],
    "rita": ["", "inbox/", "absences/"],
    "olga": ["", "turns/", "pauses/", "audit/"],
    "ada": ["", "people/", "people/add/", "rules/", "rules/new/", "deliveries/", "audit/"],
}


def translate(language):
    said = io.StringIO()
    call_command("translate", language, stdout=said)
    return said.getvalue()


def bracket(catalogue):
    filled = subprocess.run(["msgen", "--no-wrap", catalogue], capture_output=True, check=True)
    pattern = re.compile(r'^(msgstr(?:\[\d\])?) "(.+)"$', re.MULTILINE)
    catalogue.write_text(pattern.sub(rf'\1 "{OPEN}\2{CLOSE}"', filled.stdout.decode()))


def outside_brackets(text):
    while (shorter := re.sub(f"{OPEN}[^{OPEN}{CLOSE}]*{CLOSE}", " ", text)) != text:
        text = shorter
    return set(re.findall(r"[A-Za-z_]{3,}", text))


def test_a_language_is_added_without_touching_the_source(office, settings, tmp_path):  # noqa: F811
    if not shutil.which("xgettext"):
        skip_for_lack_of("GNU gettext")
    folder = tmp_path / "locale"
    settings.LOCALE_PATHS = [folder]
    assert re.search(r": 0 of [\d,]+ strings", translate("de"))
    assert languages_in(folder) == [("en", "English")]

    bracket(folder / "de/LC_MESSAGES/django.po")
    assert "Restart the console" in translate("de")
    shutil.copytree(folder / "de", folder / "he")
    gettext._translations.clear()  # What a restart does.
    settings.LANGUAGES = languages_in(folder)
    assert settings.LANGUAGES[:2] == [("en", "English"), ("de", "Deutsch")]

    User.objects.update(language="de", time_zone="Asia/Tokyo")
    people = {each.username: each for each in User.objects.all()}
    turn, request = office.ask(quorum=1)
    mail_is_in_each_readers_language(office)
    pages_are_translated(people, turn, request)
    the_browser_chooses_for_a_visitor()
    nothing_translated_is_stored_or_sent_to_programs(people, office, turn, request)


def mail_is_in_each_readers_language(office):  # noqa: F811
    User.objects.filter(username="ravi").update(language="", time_zone="")
    letters = {each.recipients[0]: each.get_content() for each in office.letters()}
    assert f"{OPEN}Review needed{CLOSE}: Refund 40" in letters["rita@example.com"]
    assert f"JST.{CLOSE}" in letters["rita@example.com"]
    assert f"{OPEN}Choose which mail you get: http" in letters["rita@example.com"]
    assert OPEN not in letters["ravi@example.com"]
    assert " UTC." in letters["ravi@example.com"]


def pages_are_translated(people, turn, request):
    paths = [(name, f"/admin/{path}") for name, each in SCREENS.items() for path in each]
    for name, path in [*paths, ("rita", request_path(request)), ("olga", turn_path(turn))]:
        page = visit(people[name], path)
        assert page.status == 200, path
        assert '<html lang="de" dir="ltr">' in page.html
        assert OPEN in page.text, path
        assert not re.search(r"%\(\w+\)[sd]|\{\{|\{%", page.html), path
    security = visit(people["sam"], "/admin/security/").text
    assert f"{OPEN}How you prove that you are sam.{CLOSE}" in security
    assert outside_brackets(security) == set()
    assert outside_brackets(visit(people["ada"], "/admin/people/add/").text) == set()
    refused = visit(people["sam"], "/admin/people/").text
    assert f"{OPEN}You need the admin role to {OPEN}manage people{CLOSE}." in refused


def the_browser_chooses_for_a_visitor():
    for accepts, html in [("fr,he;q=0.5", 'lang="he" dir="rtl"'), ("fr", 'lang="en" dir="ltr"')]:
        client = client_of(None)
        page = Page(client, client.get("/admin/login/", headers={"accept-language": accepts}))
        assert html in page.html
        assert (OPEN in page.text) == ("rtl" in html)


def nothing_translated_is_stored_or_sent_to_programs(people, office, turn, request):  # noqa: F811
    def send(name, path, **data):
        response = client_of(people[name]).post(path, data)
        assert response.status_code == 302, path

    rule = save_rule({"name": "No", "effect": "deny", "tool": "refund_order"}, actor=people["ada"])
    send("ada", f"/admin/rules/{rule.rule_id}/remove/", **{"~seen_version": "1"})
    send("ada", "/admin/deliveries/channels/mail/test/")
    visit(people["rita"], request_path(request)).press(f"{OPEN}Approve")
    send("olga", "/admin/pauses/", what="tool:refund_order")
    send("olga", turn_path(turn, "cancel"), reason="Enough")
    office.letters()
    assert {"approval_given", "turn_cancelled"} <= set(office.engine.events(turn))
    for model in apps.get_models():
        assert OPEN not in str(list(model.objects.values_list())), model

    api = Caller(people["olga"])
    api.client.defaults["HTTP_ACCEPT_LANGUAGE"] = "de"
    for path in ("audit", "rules", f"turns/{turn.pk}"):
        assert OPEN not in str(api.get(path).json()), path


@pytest.mark.once
def test_a_translation_that_loses_a_placeholder_is_refused(settings, tmp_path, monkeypatch):
    if not shutil.which("msgfmt"):
        skip_for_lack_of("GNU gettext")
    settings.LOCALE_PATHS = [tmp_path]
    monkeypatch.setattr("agentops.management.commands.translate.call_command", lambda *_, **__: 0)
    (folder := tmp_path / "pt_BR/LC_MESSAGES").mkdir(parents=True)
    entry = '#, python-format\nmsgid "Saved %(person)s."\nmsgstr "Salvo %(pessoa)s."\n'
    (folder / "django.po").write_text(entry)
    with pytest.raises(CommandError, match=r"django\.po:3"):
        translate("pt-br")
    assert [each.name for each in folder.iterdir()] == ["django.po"]
    with pytest.raises(CommandError, match="like de or pt-BR"):
        translate("../de")
