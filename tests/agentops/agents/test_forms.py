"""The fields of an agent that a model drives, and its file."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agentops.home.agents import file_text, read_agents
from agentops.home.errors import HomeError
from tests.agentops.agents.desk import blueprint, publish
from tools.base.errors import Invalid
from turns.actions.upload import upload
from turns.planners.model.form import FieldType, fields_in

AWKWARD = [
    "---",
    "a\n---\nb",
    "a: b",
    "no",
    "007",
    "null",
    "~",
    "'\"",
    "# a",
    "שלום\u200f",
    "a\x85b",
]
TEXT = st.lists(
    st.sampled_from([*AWKWARD, "\r\n", "\r", " ", "\x1a", "\ufeff", "\u2028", "=", "<<"])
    | st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=4),
    max_size=4,
).map("".join)


def read_back(home, text):
    (home / "agents").mkdir(parents=True, exist_ok=True)
    (home / "agents/desk.md").write_bytes(text.encode())
    [file] = read_agents(home, ["get_order", "refund_order"])
    return file


@settings(max_examples=30, deadline=None)
@given(TEXT.filter(str.strip), TEXT, st.decimals("0.01", 999, places=4))
@example("Hi", "no", 1)
@example("---\r\nmodel: x\r\n---\r\nHi\x1a", "---", 1)
def test_an_export_reads_back_as_the_same_definition(tmp_path_factory, prose, words, cost):
    choices = ["no", "007", "null", "1e3", "2030-01-31", "=", f"{words}."]
    field = {"name": "on", "type": "choice", "label": words, "help": words, "choices": choices}
    written = blueprint(
        prompt=prose,
        description=words,
        team=words,
        skills=["*"] if len(words) % 2 else [],
        output_schema={
            "enum": [*choices, None, 1e-7, 10**30, True, "", "-0", "True"],
            "title": words,
        },
        fields=[field, {"name": "null", "required": False}],
        limits={"cost": cost, "deadline_seconds": 1e-7, "steps": 7},
    )
    file = read_back(tmp_path_factory.getbasetemp() / "round-trip", file_text(written))
    assert (file.definition, file.team) == (written.definition, written.team)


def test_a_choice_in_a_file_is_read_as_it_is_written(tmp_path):
    field = "{name: a, label: No, type: Choice, required: no, help: , choices: [no, 007, 1.10]}"
    file = read_back(tmp_path, f"---\nfields:\n- {field}\n- {{name: b, type: long text}}\n---\nHi")
    first, second = fields_in(file.definition.fields_text)
    assert (first.label, first.required, first.choices) == ("No", False, ["no", "007", "1.10"])
    assert second.type == FieldType.LONG_TEXT


def test_a_wrong_field_names_its_file_and_cause(tmp_path):
    for fields, message in [
        ("[{name: a}, {name: b, type: money}]", "field 2, type: There is no type 'money'. Use one"),
        ("[{name: a, lable: A}]", "field 1, lable is not a known key. Did you mean 'label'"),
        ("[{label: A}]", "field 1, name: Field required"),
        ("[{name: a}, {name: A}]", "Two fields are named 'a'"),
        ("[{name: a, choices: [x]}]", "Only a field of the type choice"),
        ("[{name: a, type: choice, choices: [x, x]}]", "'x' is listed twice"),
        ("[order_id]", "field 1 must be a table of keys"),
    ]:
        with pytest.raises(HomeError, match=r"^agents/desk\.md, line 2: ") as fault:
            read_back(tmp_path, f"---\nfields: {fields}\n---\nHi")
        assert message in str(fault.value)


def test_input_is_checked_and_normalised_against_each_type(engine, ada, sam):
    fields = [{"name": kind, "type": kind} for kind in FieldType.values if kind != "choice"]
    publish(ada, fields=[*fields, {"name": "choice", "type": "choice", "choices": ["a", "b"]}])
    file = upload(SimpleUploadedFile("a.txt", b"A"), actor=sam).model_dump()
    good = {"text": " a ", "long_text": "b" * 300, "whole_number": "12", "decimal": "1.50"}
    good |= {"date": "2030-01-31", "yes_or_no": "no", "choice": "b", "file": file}

    turn = engine.submit("desk", **good)
    assert turn.input == good | {"text": "a", "whole_number": 12, "yes_or_no": False}
    assert turn.artifacts.count() == 1
    bad = {"text": " ", "long_text": None, "whole_number": 1.5, "decimal": "x", "date": "soon"}
    bad |= {"yes_or_no": "maybe", "choice": "c", "file": "a.txt", "other": 1}
    with pytest.raises(Invalid) as refusal:
        engine.submit("desk", **bad)
    assert {fault.path[0] for fault in refusal.value.fields} == set(bad)


def test_only_a_follow_up_may_leave_the_fields_out(engine, model, ada, sam):
    publish(ada)
    files = [upload(SimpleUploadedFile("a.txt", b"A"), actor=sam).model_dump()]
    with pytest.raises(Invalid, match="order_id: Field required"):
        engine.submit("desk", "Hello", session="s")
    first = engine.submit("desk", session="s", order_id="7", attachments=files)
    assert first.input == {"order_id": "7", "amount": None, "attachments": files}

    assert engine.submit("desk", "And now?", session="s").input == {}
    assert engine.submit("desk", "See", session="s", attachments=files).artifacts.count() == 1
    for wrong, message in [
        ({}, "Say what"),
        ({"amount": "1"}, "order_id: Field required"),
        ({"attachments": ["a.txt"]}, "attachments.0"),
    ]:
        with pytest.raises(Invalid, match=message):
            engine.submit("desk", session="s", **wrong)


def test_the_digest_of_a_version_covers_its_form(engine, ada):
    assert publish(ada).text != publish(ada, fields=[{"name": "order_id"}]).text
