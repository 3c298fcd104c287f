from decimal import Decimal

import pytest

from agentops.sdk import Run, playbook
from agentops.testing import Failure, Reply, text
from tests.agentops.evals.running import LOOK, evaluated, finish, refund
from tools.base.errors import Forbidden, Invalid, NotFound
from turns.actions.blueprint import Blueprint
from turns.actions.design import save_agent
from turns.actions.drafts import save_draft
from turns.actions.pause import pause
from turns.actions.publish import AgentFile, Definition, publish
from turns.evals.advancing import advance
from turns.evals.cases import change_case, expectations_of, save_case
from turns.evals.lookups import find_run
from turns.evals.runs import cancel_run, start_run
from turns.evals.scores import score_of
from turns.models import AgentTurn, BackgroundJob

GOOD, BAD = [LOOK, refund("5"), "Refunded."], ["No."]


def test_each_run_is_compared_with_the_last_that_could_judge(engine, model, case, olga):
    def run(answers, **options):
        model.script(*answers)
        result = evaluated(engine, case, olga, **options)
        return result.verdict, result.trend, score_of(result.run).conclusion

    assert run(BAD) == ("failed", "new", "failed")
    assert run(GOOD) == ("passed", "fixed", "passed")
    assert run([Failure(401, "authentication_error", "No.")]) == ("error", "", "incomplete")
    assert run(BAD, model="anthropic/claude-haiku-4-5") == ("failed", "regressed", "failed")
    assert model.requests[-1]["model"] == "claude-haiku-4-5"
    assert run(BAD) == ("failed", "regressed", "failed")
    assert run(BAD) == ("failed", "still_failing", "failed")


def test_a_known_failure_is_excused_only_until_it_has_passed(engine, model, case, olga):
    known = expectations_of(case).model_copy(update={"known_failure": True})
    change_case(case.pk, actor=olga, seen_version=1, expectations=known)
    model.script(*BAD, *GOOD, *BAD, *BAD)
    regressions = [evaluated(engine, case, olga).is_regression for _ in range(4)]
    assert regressions == [False, False, True, True]


@pytest.mark.slow
def test_the_change_in_cost_leaves_out_new_cases(engine, model, case, source, olga):
    model.script(Reply([text("No.")], output_tokens=20))
    first = evaluated(engine, case, olga)
    save_case(source.pk, actor=olga, name="twin")
    model.otherwise = lambda request: Reply([text("No.")], output_tokens=1000)
    second = evaluated(engine, case, olga)
    score = score_of(second.run)
    assert (score.cost, score.cost_change) == (second.cost * 2, second.cost - first.cost)
    assert score.cost_change > Decimal(0)


def test_a_replay_that_cannot_run_is_an_error_and_is_not_left_waiting(
    engine, model, source, olga, monkeypatch, clock
):
    case = save_case(source.pk, actor=olga)
    lenient = expectations_of(case).model_copy(update={"calls": [], "may_fail": True})
    change_case(case.pk, actor=olga, seen_version=1, expectations=lenient)

    def error(result):
        assert result.verdict == "error"
        assert not AgentTurn.objects.unfinished().exists()
        return result.findings[0]

    with monkeypatch.context() as patch:
        patch.delenv("ANTHROPIC_API_KEY")
        assert "ANTHROPIC_API_KEY" in error(evaluated(engine, case, olga))
    model.script(*[refund("77")] * 3)
    assert "same failing call" in error(evaluated(engine, case, olga))
    model.script(Failure())
    run = start_run(case.set_id, actor=olga)
    advance(run.pk)
    engine.work()
    assert advance(run.pk).is_running  # One failed attempt is no verdict.
    clock.advance(minutes=16)
    assert "Overloaded" in error(finish(engine, run).results.get())
    pause("agent", name="support", actor=olga, reason="Looking into it.")
    assert "paused" in error(evaluated(engine, case, olga))


@pytest.mark.slow
def test_the_fallback_models_answer_is_not_taken_for_the_models(engine, model, case, olga):
    models = {
        "model": "anthropic/claude-sonnet-5-5",
        "fallback_model": "anthropic/claude-haiku-4-5",
    }
    publish(AgentFile("support", "agents/support.md", Definition("model", prompt="Hi.", **models)))
    model.script(Failure(), "No.")
    result = evaluated(engine, case, olga)
    assert (result.verdict, "fallback" in result.findings[0]) == ("error", True)


def test_new_code_that_breaks_regresses_and_old_code_cannot_be_run(engine, olga, played):
    case = save_case(played().pk, actor=olga)
    assert evaluated(engine, case, olga).verdict == "passed"

    def refund(run: Run, order_id: str, amount: Decimal) -> str:
        raise KeyError("customer")

    engine.install(playbook(refund))
    result = evaluated(engine, case, olga)
    assert (result.trend, "KeyError" in result.findings[0]) == ("regressed", True)
    with pytest.raises(Invalid, match="old code"):
        start_run(case.set_id, actor=olga, version=1)


@pytest.mark.slow
def test_a_draft_runs_for_its_author_alone_and_is_no_baseline(engine, model, olga, ada):
    save_agent("desk", Blueprint(prompt="Help."), actor=ada, seen_version=0)
    model.script("Hi.", "Hi.", "Hi.")
    case = save_case(engine.run("desk", "Hello").pk, actor=olga)
    draft = save_draft("desk", Blueprint(prompt="Be curt."), actor=ada, seen_version=1)
    with pytest.raises(Forbidden):
        start_run(case.set_id, actor=olga, draft=draft.pk)
    tried = evaluated(engine, case, ada, draft=draft.pk)
    assert "Be curt." in str(model.requests[-1]["system"])
    with pytest.raises(NotFound):
        find_run(tried.run_id, olga)
    assert evaluated(engine, case, ada).trend == "new"


def test_a_cancel_stops_the_replays_and_starts_no_more(engine, olga, played, settings):
    settings.WORKERS = settings.WORKERS.model_copy(update={"processes": 2})
    cases = [save_case(played().pk, actor=olga) for _ in range(3)]
    run = start_run(cases[0].set_id, actor=olga)
    assert start_run(cases[0].set_id, actor=olga) == run
    advance(run.pk)
    engine.work()
    advance(run.pk)
    cancel_run(run.pk, actor=olga)
    advance(run.pk)
    assert list(run.results.order_by("pk").values_list("verdict", "replay__status")) == [
        ("passed", "completed"),
        ("cancelled", "cancelled"),
        ("cancelled", None),
    ]


def test_workers_carry_a_run_to_its_end(transactional_db, engine, olga, played, clock, outside):
    run = start_run(save_case(played().pk, actor=olga).set_id, actor=olga)
    for _ in range(2):
        engine.run_jobs(run)
        clock.advance(seconds=1)
    assert (score_of(run).conclusion, len(outside.refunds)) == ("passed", 1)
    assert not BackgroundJob.objects.filter(lane="evaluations").exists()
