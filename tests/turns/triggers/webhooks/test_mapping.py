"""What the settings make of a payload, and which settings are refused."""

import re
import tomllib
from pathlib import Path

import pytest

from agentops.home.config import Config, read_config
from agentops.home.errors import HomeError
from agentops.home.triggers import load_triggers
from approvals.models import User
from tests.agentops.api.caller import problem
from tests.turns.triggers.webhooks.sender import HELPDESK, REFUND, SUPPORT, answer, deliver
from tools.base.errors import Invalid
from turns.actions.cancel import cancel
from turns.engine.labels import labels_in
from turns.models import Agent, AgentTurn
from turns.retention.erasing import erase_session
from turns.triggers.webhooks.mapping import asked_by

MANUAL = Path(__file__).parents[4] / "docs" / "webhooks.md"


def triggers(text):
    return Config.model_validate(tomllib.loads(text)).triggers


def started(payload):
    return AgentTurn.objects.get(pk=deliver(payload).json()["turn"])


def test_the_manuals_settings_load_and_its_mapping_works(configure):
    blocks = re.findall(r"```toml\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    assert [len(triggers(each)) for each in blocks] == [1, 1, 1]
    configure(blocks[1].replace("HELPDESK_SECRET", "HOOK_SECRET"))
    ticket = {"id": 88, "subject": "Broken {type}", "status": "open", "order": {"id": 1042}}
    event = {"type": "ticket.created", "data": ticket | {"lines": [{"total": 40.5}]}}
    turn = started(event)
    assert turn.input == {"order_id": "1042", "amount": "40.5"}
    assert turn.message == "Ticket 88: Broken {type}"
    assert turn.session.key.startswith("helpdesk:ticket-88:")
    assert answer(deliver(event | {"type": "user.created"})) == (200, "ignored", "other_event")
    for data in (ticket | {"status": "closed"}, {}):
        assert answer(deliver(event | {"data": data})) == (200, "ignored", "no_match")
    assert deliver(event | {"data": ticket}).json()["errors"][0]["field"] == "amount"
    assert AgentTurn.objects.count() == 1


def test_a_condition_compares_like_with_like(configure):
    configure(SUPPORT + "when = { is.new = true, level = 1 }")
    cases = [(True, 1, 202), (True, 1.0, 202), (1, 1, 200), (True, True, 200), (True, "1", 200)]
    for new, level, status in cases:
        assert deliver({"is": {"new": new}, "level": level}).status_code == status, (new, level)


@pytest.mark.once
def test_a_placeholder_reaches_only_data():
    def asked(settings, payload):
        return asked_by(triggers(SUPPORT + settings)["webhooks.helpdesk"], payload, {})

    payload = {"a": "x", "list": [1, {"b": None}], "0": True}
    assert asked('message = "{{{a}}} {list} [{list.1.b}] {0}"', payload).message == (
        '{x} [1,{"b":null}] [] true'
    )
    mapped = 'input = { all = "{.}", gone = "{b}", null = "{list.1.b}" }\nconstants = { n = 5 }'
    assert asked(mapped, payload).input == {"all": payload, "n": 5}
    assert asked('constants = { a = "ours" }', payload).input["a"] == "ours"
    for path in ("a.__class__", "a.0", "a!r", "list.2", "list.-1", "items", "list[0]"):
        with pytest.raises(Invalid, match="The payload has no"):
            asked(f'message = "{{{path}}}"', payload)


def test_a_payload_chooses_among_its_own_hooks_sessions(configure, engine, sam, olga, ada):
    configure(HELPDESK + 'session = "{order_id}"\nrequester = "sam"')
    own = [engine.submit("refund", session=key, **REFUND) for key in ("1042", "helpdesk:1042")]
    first, second = started(REFUND), started(REFUND)
    assert first.session == second.session
    keys = [first.session.key, "~trial-1", "a/b", "a-b", "a\nb", "x" * 300, "x" * 301]
    others = [started(REFUND | {"order_id": key}) for key in keys]
    assert len({each.session_id for each in [*own, first, *others]}) == 3 + len(keys)
    assert [labels_in(each.session_id) for each in own] == [set(), set()]
    for empty in ("", None):
        assert problem(deliver(REFUND | {"order_id": empty})) == (400, "invalid_input")

    for turn in (second, first):
        cancel(turn.pk, actor=olga, reason="Enough")
    erase_session(first.session_id, actor=ada, reason="Asked")
    squatter = engine.submit("refund", session=first.session.key, **REFUND)
    afterwards = started(REFUND)
    assert afterwards.session_id not in (first.session_id, squatter.session_id)
    configure(HELPDESK + 'session = "{order_id}"')
    assert started(REFUND).session.owner.username == "webhook:helpdesk"


@pytest.mark.once
def test_settings_that_cannot_work_are_refused(tmp_path):
    faults = {
        'secret_file = "s"': "exactly one of secret_env and secret_file",
        'previous_secret_env = "A"\nprevious_secret_file = "b"': "only one of previous",
        'input = { order_id = "order.id" }': "input.order_id: Name a part of the payload",
        'session = "ticket.id"': "session: Name a part of the payload",
        'message = "{a"': "Write a placeholder like",
        'message = "{a..b}"': "Write a placeholder like",
        'when = { "{a}" = 1 }': "without braces",
        "when = { a = [] }": "when.a",
        'input = { a = "{a}" }\nconstants = { a = 1 }': "in both input and constants",
    }
    for settings, message in faults.items():
        (tmp_path / "agentops.toml").write_text(HELPDESK + settings)
        with pytest.raises(HomeError, match=message):
            read_config(tmp_path)


def test_a_trigger_must_fit_its_agent_unless_the_console_changed_that(engine, caplog):
    nightly = '[schedules.nightly]\nagent = "refund"\ncron = "0 3 * * *"\n'
    faults = {
        HELPDESK.replace("refund", "refnd"): "helpdesk.agent: .* Did you mean 'refund'",
        HELPDESK + "constants = { amont = 1 }": "no field 'amont'. Did you mean 'amount'",
        HELPDESK + 'input = { amount = "{a}" }': "needs 'order_id'",
        SUPPORT + "input = {}": "nothing to do",
        nightly + 'input = { order_id = "7", amount = -1 }': "schedules.nightly: .* amount",
    }
    for settings, message in faults.items():
        with pytest.raises(HomeError, match=message):
            load_triggers(triggers(settings))
    load_triggers(triggers(HELPDESK + nightly + 'input = { order_id = "7", amount = 1 }'))
    names = User.objects.filter(username__contains=":").values_list("username", flat=True)
    assert list(names) == ["schedule:nightly", "webhook:helpdesk"]

    Agent.objects.filter(name="support").update(current_version=None)
    with pytest.raises(HomeError, match="its file is gone"):
        load_triggers(triggers(SUPPORT))
    Agent.objects.filter(name="support").update(source="")
    load_triggers(triggers(SUPPORT))
    assert "webhooks.helpdesk: The agent support is retired" in caplog.text
