import base64
import io
import json
from decimal import Decimal

import pytest
from django.core.files.base import ContentFile
from PIL import Image
from pydantic import BaseModel, SecretStr, field_validator

from agentops.sdk import File, InvalidOutput, Run, StepFailed, playbook
from agentops.testing import Failure, Point, Reply, ScriptedModel, call, text
from tests.support.talking import said
from tools.base.errors import Invalid
from tools.declaration.registry import loaded_tools
from turns.actions.publish import AgentFile, Definition, publish
from turns.actions.retry import retry
from turns.actions.upload import upload
from turns.models import SentPrompt
from turns.planners.model.output import Output
from turns.providers.settings import ModelSettings, ProviderSettings

pytestmark = pytest.mark.once


class Verdict(BaseModel):
    amount: Decimal
    reason: str

    @field_validator("reason")
    @classmethod
    def _polite(cls, reason):
        if "stupid" in reason:
            raise ValueError("Be polite")
        return reason


GOOD = '{"amount": "12.50", "reason": "Late"}'


def publish_agent(settings, name="judge", **columns):
    definition = Definition(
        "model", **{"prompt": "Help.", "model": settings.DEFAULT_MODEL} | columns
    )
    publish(AgentFile(name, f"agents/{name}.md", definition))


def test_prompts_continue_the_conversation_across_steps_and_turns(engine, model):
    @playbook
    def talk(run: Run) -> str:
        return run.prompt("First?") + run.prompt("Second?")

    engine.install(talk)
    model.script("A", "B", "C", "D")
    assert [engine.run("talk", session="s").output_text for _ in range(2)] == ["AB", "CD"]
    assert said(model.requests[-1]).split() == [
        "First?",
        "A",
        "Second?",
        "B",
        "First?",
        "C",
        "Second?",
    ]
    assert "tools" not in model.requests[-1]


def test_a_prompt_with_tools_waits_for_approval_and_asks_the_model_nothing_twice(
    engine, model, outside
):
    def helper(run: Run) -> str:
        answer = run.prompt("Refund it.", tools=[loaded_tools["refund_order"]])
        run.call(loaded_tools["send_mail"], to="kim", body=answer)
        return run.prompt("Sum up.")

    model.script(call("refund_order", {"order_id": "1", "amount": "5"}), "Refunded.", "All done.")
    turn = engine.play(helper)
    engine.approve(turn)
    engine.approve(turn)
    assert (turn.output_text, len(model.requests), len(outside.refunds)) == ("All done.", 3, 1)
    assert outside.entries("mails") == [{"to": "kim", "body": "Refunded."}]


def test_the_model_may_call_only_the_tools_of_that_prompt(engine, model, outside):
    def helper(run: Run) -> str:
        return run.prompt("Look.", tools=["get_order"])

    model.script(call("send_mail", {"to": "x", "body": "y"}), "Sorry.")
    turn = engine.play(helper)
    assert "no tool named 'send_mail'" in model.results()[0]["content"]
    assert (turn.status, turn.links.count()) == ("completed", 0)


def test_a_schema_gives_an_object_after_bounded_repairs(engine, model):
    def judge(run: Run) -> str:
        verdict = run.prompt("Judge.", schema=Verdict)
        run.sleep(0)
        return repr(verdict.amount)

    model.script("No idea.", '{"amount": 1, "reason": "stupid"}', f"Sure:\n```json\n{GOOD}\n```")
    assert engine.play(judge).output_text == "Decimal('12.50')"
    assert "It holds no JSON" in said(model.requests[1])
    assert "Be polite" in said(model.requests[2])
    assert '"amount"' in model.requests[0]["system"]


def test_an_answer_that_never_fits_raises_a_typed_error_which_a_retry_can_mend(engine, model, olga):
    def careful(run: Run) -> str:
        try:
            return str(run.prompt("Judge.", schema=Verdict, repairs=0))
        except InvalidOutput as error:
            return error.code

    def careless(run: Run) -> str:
        return run.prompt("Judge.", schema=Verdict).reason

    model.script("No.", "No.", "No.", "No.", GOOD)
    assert engine.play(careful).output_text == "invalid_output"
    turn = engine.play(careless)
    assert (turn.error_code, len(model.requests)) == ("invalid_output", 4)
    retry(turn.pk, actor=olga)
    engine.work(turn)
    assert turn.output_text == "Late"


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        f"Here it is: {GOOD} Anything else?",
        f'For example {{"amount": "1", "reason": "x"}}. So, in [this] case: {GOOD}',
        f'<think>{{"amount": "9", "reason": "draft"}}</think>{GOOD}',
        f"Using {{braces}}:\r\n```JSON\r\n{GOOD}\r\n```\r\nDone.",
    ],
)
def test_a_result_is_read_out_of_prose(reply):
    assert Output.of(Verdict).find(reply) == GOOD


@pytest.mark.parametrize(
    "reply",
    [
        f'{{"outer": {GOOD}, "cut',
        '{"amount": "1", "amount": "2", "reason": "x"}',
        '{"amount": NaN, "reason": "x"}',
        "[" * 100_000,
        "",
    ],
)
def test_a_broken_result_is_never_taken_in_part(reply):
    with pytest.raises(Invalid):
        Output.of(Verdict).find(reply)


def test_an_agents_output_schema_makes_its_output_json(engine, model, settings):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    publish_agent(settings, output_schema_text=json.dumps(schema))
    model.script('{"n": "one"}', 'It is {"n": 9007199254740993}.')
    assert engine.run("judge", "Count").output_text == '{"n": 9007199254740993}'
    assert "n: 'one' is not of type 'integer'" in said(model.requests[1])


def test_a_playbook_can_catch_a_refusal_but_not_a_missing_key(engine, model, monkeypatch):
    def asker(run: Run) -> str:
        try:
            return run.prompt("Rude.")
        except StepFailed as error:
            return f"{error.code} {run.prompt('Polite.')}"

    model.script(Reply([], stop_reason="refusal"), "Gladly.")
    assert engine.play(asker).output_text == "refusal Gladly."
    assert said(model.requests[1]) == "Polite."
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert engine.play(asker).error_code == "missing_key"


def test_a_waiting_turn_survives_a_new_model_but_not_new_words(engine, model):
    def deploy(words, **options):
        def drafter(run: Run) -> str:
            answer = run.prompt(words, **options)
            return run.call(loaded_tools["send_mail"], to="kim", body=answer)

        engine.install(playbook(drafter))

    deploy("Draft.")
    model.script("Hello.", "Hello.")
    first, second = engine.run("drafter"), engine.run("drafter")
    deploy("Draft.", model="anthropic/claude-haiku-4-5")
    engine.approve(first)
    deploy("Something else.")
    engine.approve(second)
    assert (first.status, second.error_code) == ("completed", "playbook_changed")


@pytest.mark.parametrize("point", [Point.MODEL_INTENDED, Point.MODEL_ANSWERED, Point.MODEL_STORED])
def test_a_crash_in_a_prompt_adds_nothing_to_the_conversation(engine, model, point):
    @playbook
    def talk(run: Run) -> str:
        run.prompt("First?")
        return run.prompt("Second?")

    engine.install(talk)
    model.otherwise = lambda request: "Yes."
    turn = engine.submit("talk")
    engine.crash(point)
    engine.work(turn)
    assert said(model.requests[-1]).split() == ["First?", "Yes.", "Second?"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "antropic/x"}, "Did you mean 'anthropic'"),
        ({"tools": ["get_ordr"]}, "Did you mean 'get_order'"),
        ({"role": "../secret"}, "A role is the name of a file"),
        ({"attachments": ["a.pdf"]}, "An attachment is a File"),
        ({"shema": int}, "shema"),
    ],
)
def test_a_wrong_option_is_named_before_anything_is_recorded(engine, options, cause):
    def talk(run: Run) -> str:
        return run.prompt("Hi", **options)

    turn = engine.play(talk)
    assert (cause in turn.error, turn.items.count()) == (True, 0)


def test_a_secret_in_a_prompt_stays_sealed(engine, model):
    @playbook
    def careless(run: Run, key: SecretStr) -> str:
        return run.prompt(f"Use {key.get_secret_value()}.")

    engine.install(careless)
    model.script("Fine.")
    engine.run("careless", key="hunter2-hunter2")
    assert said(model.requests[0]).startswith("Use sealed:")


def picture(side, kind):
    content = io.BytesIO()
    Image.new("RGB", (side, side // 2), "red").save(content, kind)
    return content.getvalue()


def test_attachments_reach_the_model_and_one_that_cannot_says_why(engine, model, settings, sam):
    @playbook
    def look(run: Run, files: list[File]) -> str:
        return run.prompt("Look.", attachments=files)

    contents = {
        "really-a-jpeg.png": picture(20, "JPEG"),
        "huge.png": picture(4000, "PNG"),
        "a.pdf": b"%PDF-1.4 /Type /Page",
        "notes.txt": "Grüße".encode("utf-16"),
        "broken.png": b"\x89PNG",
        "locked.pdf": b"%PDF-1.4 /Encrypt 5 0 R",
        "a.zip": b"PK\x03\x04",
    }
    files = [upload(ContentFile(data, name), actor=sam) for name, data in contents.items()]
    engine.install(look)
    model.script("Seen.", "Seen.")
    engine.run("look", files=files)

    blocks = model.requests[0]["messages"][0]["content"]
    small, large, pdf = (each["source"] for each in blocks if "source" in each)
    assert (small["media_type"], pdf["media_type"]) == ("image/jpeg", "application/pdf")
    assert base64.b64decode(pdf["data"]) == contents["a.pdf"]
    assert Image.open(io.BytesIO(base64.b64decode(large["data"]))).size == (2000, 1000)
    words = said(model.requests[0])
    assert all(
        each in words for each in ("Grüße", "is damaged", "is encrypted", "cannot read this")
    )
    assert small["data"] not in SentPrompt.objects.get().parts_text

    settings.MODELS = {settings.DEFAULT_MODEL: ModelSettings(reads=[])}
    engine.run("look", files=files)
    assert {each["type"] for each in model.requests[1]["messages"][0]["content"]} == {"text"}


@pytest.fixture
def spare(model, settings, monkeypatch):
    with ScriptedModel() as server:
        settings.PROVIDERS |= {"spare": ProviderSettings(base_url=server.url)}
        monkeypatch.setenv("SPARE_API_KEY", server.api_key)
        publish_agent(settings, fallback_model="spare/small", tools=["get_order"])
        yield server


def test_the_fallback_answers_at_once_in_an_outage_and_only_then(engine, model, spare):
    model.script(Failure(529), "Kim's.", Failure(401, "authentication_error"))
    spare.script(call("get_order", {"order_id": "1"}))
    turn = engine.run("judge", "Whose?")
    models = turn.items.filter(kind="model").values_list("model", flat=True)
    assert (turn.output_text, list(models)) == ("Kim's.", ["spare/small", turn.version.model])
    assert (engine.run("judge", "Hi").error_code, len(spare.requests)) == ("bad_key", 1)


def test_when_both_are_down_the_turn_backs_off(engine, model, spare, clock):
    model.script(Failure(529), "Back.")
    spare.script(Failure(529))
    turn = engine.run("judge", "Hi")
    assert turn.status == "waiting"
    clock.advance(minutes=1)
    engine.work(turn)
    assert turn.output_text == "Back."


def test_an_open_circuit_sends_calls_straight_to_the_fallback(engine, model, spare):
    model.otherwise, spare.otherwise = (lambda _: Failure(529)), (lambda _: "Here.")
    assert {engine.run("judge", "Hi").output_text for _ in range(7)} == {"Here."}
    assert len(model.requests) < 7


def test_a_fallback_with_a_smaller_window_gets_a_summary(engine, model, spare, settings):
    settings.MODELS = {"spare/small": ModelSettings(context_window_tokens=2000)}
    model.script(*[[text("word " * 500)]] * 4)
    for _ in range(4):
        engine.run("judge", "More", session="s")
    model.otherwise, spare.otherwise = (lambda _: Failure(529)), (lambda _: "Short.")
    assert engine.run("judge", "More", session="s").output_text == "Short."
    assert max(len(json.dumps(each["messages"])) // 4 for each in spare.requests) < 1600
