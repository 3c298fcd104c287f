import os
from datetime import timedelta

import pytest
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes as conventions

from agentops.sdk import Run, Task, playbook
from agentops.telemetry.settings import TelemetrySettings
from agentops.telemetry.traces.export import send
from agentops.telemetry.traces.ids import trace_id
from agentops.testing import Failure, Point, Reply, call
from agentops.testing.replies import text
from tests.agentops.api.caller import REFUND, Caller
from tests.agentops.console.pages import client_of
from tests.agentops.telemetry.collector import Collector, attributes
from turns.actions.restore import hold_turns
from turns.actions.retry import retry
from turns.models import BackgroundJob
from turns.models.telemetry import CallerSpan, EventCursor
from turns.telemetry import following
from turns.telemetry.pacing import call_an_export

TRACE, SPAN = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
ERROR, CLIENT = 2, 3


@pytest.fixture
def collector(settings, monkeypatch):
    for name in [each for each in os.environ if each.startswith("OTEL_")]:
        monkeypatch.delenv(name)
    with Collector() as receiver:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        settings.TELEMETRY = TelemetrySettings(traces=True)
        yield receiver


def export():
    """As the watchdog and a worker would, but on the test's own connection."""
    call_an_export()
    if BackgroundJob.objects.filter(lane="traces").delete()[0]:
        send(None)


def names(spans):
    return [each.name for each in spans]


def minutes(span):
    return round((span.end_time_unix_nano - span.start_time_unix_nano) / 60e9)


def test_a_turn_is_one_trace_across_its_waits_and_a_crash(collector, engine, model, clock):
    refund = call("refund_order", {"order_id": "CANARY", "amount": "40"})
    model.script(Failure(message="CANARY"), Reply([refund], input_tokens=100))
    turn = engine.submit("support", "Refund CANARY", session="CANARY")
    clock.advance(minutes=2)
    engine.crash(Point.MODEL_INTENDED)
    engine.work()
    clock.advance(minutes=3)
    engine.work()
    export()
    assert len(collector.named("queue")) == 3, "What is over is sent while the turn waits."
    clock.advance(minutes=30)
    model.script(Reply([text("Refunded CANARY.")], input_tokens=300))
    engine.approve(turn)
    export()

    [root] = [each for each in collector.spans if not each.parent_span_id]
    chat = f"chat {turn.version.model.partition('/')[2]}"
    steps = collector.below(root)
    assert [(each.name, minutes(each)) for each in steps] == [
        *[("queue", 2), (chat, 0), ("queue", 0), (chat, 0), ("wait retry", 3), ("queue", 0)],
        *[(chat, 0), ("approval refund_order", 30), ("queue", 0)],
        *[("execute_tool refund_order", 0), (chat, 0)],
    ]
    assert len(collector.spans) == len(steps) + 1
    assert {each.trace_id.hex() for each in collector.spans} == {trace_id(turn)}
    assert (root.name, minutes(root)) == ("invoke_agent support", 35)
    assert names(root.events) == ["agentops.worker_lost"]
    assert attributes(root)["agentops.turn.outcome"] == "done"
    lost, _, answered, _ = collector.named(chat)
    assert (lost.status.code, attributes(lost)["error.type"]) == (ERROR, "worker_lost")
    assert (answered.kind, answered.status.code) == (CLIENT, 0)
    expected = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "anthropic",
        "gen_ai.usage.input_tokens": 100,
        "agentops.attempt": 3,
    }
    assert {key: attributes(answered)[key] for key in expected} == expected
    assert b"CANARY" not in collector.bytes
    assert (collector.path, collector.resource["service.name"]) == ("/v1/traces", "agentops")

    ours = {key for each in collector.spans for key in attributes(each) if "gen_ai" in key}
    assert ours <= {value for value in vars(conventions).values() if isinstance(value, str)}


def test_a_turn_that_an_operator_lets_go_on_keeps_its_root(collector, engine, olga):
    turn = engine.submit("refund", order_id="missing", amount="1")
    hold_turns(turn.created_at, olga)
    retry(turn.pk, actor=olga)
    engine.work()
    export()

    [root] = collector.named("invoke_agent refund")
    assert not root.parent_span_id
    assert len(collector.below(root)) == len(collector.spans) - 1
    assert "wait operator" in names(collector.below(root))
    assert names(root.events) == ["agentops.turn_retried"]


@playbook
def nap(run: Run) -> str:
    run.sleep(timedelta(minutes=5))
    return "Rested"


@playbook
def lead(run: Run) -> object:
    return run.tasks([Task(nap), Task(nap)])


@pytest.mark.slow
def test_tasks_and_retries_are_children_and_a_repeat_is_the_same(
    collector, engine, clock, olga, monkeypatch
):
    engine.install(nap, lead)
    turn = engine.run("lead")
    failed = engine.run("refund", order_id="missing", amount="1")
    retry(failed.pk, actor=olga, reason="")
    clock.advance(minutes=5)
    engine.work()
    export()

    [root] = [each for each in collector.named("invoke_agent lead") if not each.parent_span_id]
    tasks = [each for each in collector.below(root) if each.name == "invoke_agent lead"]
    assert [names(collector.below(each)) for each in tasks] == [
        ["queue", "wait timer", "queue"]
    ] * 2
    assert "wait task" in names(collector.below(root))
    assert {each.trace_id.hex() for each in tasks} == {trace_id(turn)}
    first, second = collector.named("invoke_agent refund")
    assert (first.status.code, second.parent_span_id) == (ERROR, first.span_id)
    assert names(collector.below(second)) == ["queue", "execute_tool get_order"]

    at_once, collector.spans = collector.spans, []
    EventCursor.objects.update(last_event=0)
    monkeypatch.setattr(following, "MOST_EVENTS", 1)
    export()
    assert sorted(map(str, collector.spans)) == sorted(map(str, at_once))


def test_a_collector_that_is_down_delays_spans_and_loses_none(
    transactional_db, collector, engine, clock
):
    def go_round():
        call_an_export()
        call_an_export()
        called = BackgroundJob.objects.count()
        engine.run_jobs()
        assert not BackgroundJob.objects.exists()
        return called

    engine.run("refund", order_id="missing", amount="1")
    collector.status = 500
    assert [go_round(), go_round()] == [1, 0]
    assert collector.bytes
    collector.status = 200
    clock.advance(minutes=1)
    assert [go_round(), go_round()] == [1, 0]
    assert set(names(collector.spans)) == {"invoke_agent refund", "queue", "execute_tool get_order"}


@pytest.mark.once
@pytest.mark.parametrize(
    ("judge", "taken"),
    [
        (lambda spans: 400 if "queue" in names(spans) else 200, 2),
        (lambda spans: 413 if len(spans) > 1 else 200, 3),
        (lambda spans: 422, 0),
    ],
    ids=["one span", "too large", "all"],
)
def test_spans_that_a_collector_rejects_hold_up_no_others(collector, engine, caplog, judge, taken):
    engine.run("refund", order_id="missing", amount="1")
    collector.judge = judge
    export()
    assert (len(collector.spans), following.unread_since(following.TRACES)) == (taken, None)
    assert (f"dropped: {3 - taken}." in caplog.text) == (taken < 3)


@pytest.mark.once
def test_the_search_for_a_rejected_span_is_bounded(collector, engine, monkeypatch):
    monkeypatch.setattr("agentops.telemetry.traces.export.MOST_SPLITS", 1)
    engine.run("refund", order_id="missing", amount="1")
    sizes = []
    collector.judge = lambda spans: sizes.append(len(spans)) or 400
    export()
    assert sizes == [3, 1, 2]


@pytest.mark.once
@pytest.mark.parametrize("status", [401, 404])
def test_a_wrong_token_or_address_loses_no_spans(collector, engine, clock, status):
    engine.run("refund", order_id="missing", amount="1")
    collector.status = status
    export()
    collector.status = 200
    clock.advance(minutes=1)
    export()
    assert len(collector.spans) == 3


def test_the_standard_variables_are_honoured(collector, engine, settings, monkeypatch):
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", "always_off")
    engine.run("refund", order_id="missing", amount="1")
    export()
    assert not collector.bytes
    monkeypatch.delenv("OTEL_TRACES_SAMPLER")
    monkeypatch.setenv("OTEL_SERVICE_NAME", "shop")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=support")
    settings.TELEMETRY = TelemetrySettings(traces=True, traces_url=f"{collector.url}/own")
    engine.run("refund", order_id="missing", amount="1")
    export()
    assert len(collector.named("invoke_agent refund")) == 1
    assert (collector.resource["service.name"], collector.headers["x-team"]) == ("shop", "support")
    assert collector.path == "/own"
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    assert not settings.TELEMETRY.is_tracing


def test_tracing_begins_with_the_last_hour(collector, engine, clock):
    engine.run("refund", order_id="missing", amount="1")
    clock.advance(hours=2)
    recent = engine.run("refund", order_id="missing", amount="1")
    export()
    assert {each.trace_id.hex() for each in collector.spans} == {trace_id(recent)}


def test_a_callers_span_is_linked_and_the_trace_is_named_only_while_tracing(
    collector, engine, sam, settings
):
    def submit(traceparent):
        body = {"input": {**REFUND["input"], "order_id": "missing"}}
        path = "agents/refund/one"
        return Caller(sam).post(path, body, headers={"traceparent": traceparent}).json()

    def page(turn):
        return client_of(sam).get(turn["url"]).content.decode()

    turn = submit(f"00-{TRACE}-{SPAN}-01")
    for bad in ("", "x", f"00-{'0' * 32}-{SPAN}-01", f"ff-{TRACE}-{SPAN}-01"):
        assert submit(bad)["id"]
    engine.work()
    export()
    [root] = [each for each in collector.spans if each.links]
    assert [(each.trace_id.hex(), each.span_id.hex()) for each in root.links] == [(TRACE, SPAN)]
    assert root.trace_id.hex() == turn["trace_id"]
    assert turn["trace_id"] in page(turn)

    settings.TELEMETRY = TelemetrySettings()
    assert submit(f"00-{TRACE}-{SPAN}-01")["trace_id"] is None
    assert CallerSpan.objects.count() == 1
    assert turn["trace_id"] not in page(turn)
