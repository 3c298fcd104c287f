import pytest

from approvals.models import TrailEntry
from approvals.people.accounts import set_groups
from tests.agentops.evals.running import LOOK, edited, evaluated, refund, rejected
from tests.support.people import UserFactory
from tools.base import clock
from tools.base.errors import Conflict, Forbidden, Invalid, NotFound
from turns.evals.cases import change_case, expectations_of, remove_case, save_case
from turns.evals.expectations import Expectations
from turns.evals.offers import offers_for
from turns.evals.runs import start_run
from turns.evals.scores import score_of
from turns.models import SessionContext
from turns.models.evaluation import EvalCase, EvalResult


def test_an_edit_is_offered_and_then_expects_the_edited_arguments(
    engine, model, olga, ravi, outside
):
    model.script(refund("500"), "Done.")
    turn = edited(engine, engine.run("support", "Refund 1."), ravi, order_id="1", amount="40")
    assert list(offers_for(olga)) == [turn]
    case = save_case(turn.pk, actor=olga)
    assert not offers_for(olga)
    model.script(refund("500"), "Done.")  # The record answers this with the reviewer's 40.
    assert evaluated(engine, case, olga).findings == [
        'It called refund_order, but amount was "500", not "40".'
    ]
    model.script(refund("40.00"), "Done.")
    assert (evaluated(engine, case, olga).trend, len(outside.refunds)) == ("fixed", 1)


def test_a_rejection_forbids_that_call_and_expects_the_revised_one(engine, model, olga):
    model.script(refund("500"), refund("50"), "Done.")
    turn = rejected(engine, engine.run("support", "Refund 1."))
    engine.approve(turn)
    assert [each.corrections for each in offers_for(olga)] == [[turn.items.get(ordinal=2)]]
    case = save_case(turn.pk, actor=olga)
    model.script(refund(500.0), refund("50"), "Done.")
    [finding] = evaluated(engine, case, olga).findings
    assert finding.endswith('notify="true", order_id="1"), which is forbidden.')
    model.script(refund("50"), "Done.")
    assert evaluated(engine, case, olga).verdict == "passed"


@pytest.mark.slow
def test_a_rules_denial_is_no_correction(engine, olga):
    engine.rules({"tool": "refund_order", "effect": "deny"})
    turn = engine.run("refund", order_id="1", amount=5)
    assert not offers_for(olga)
    assert evaluated(engine, save_case(turn.pk, actor=olga), olga).verdict == "passed"


def test_who_saw_only_one_turn_does_not_get_the_sessions_history(source, case, ada, sam):
    assert "I am Kim." in case.script_text
    both = UserFactory(holds=["reviewer", "admin"])
    assert "I am Kim." not in save_case(source.pk, actor=both, name="other").script_text
    with pytest.raises(NotFound):
        save_case(source.pk, actor=ada)
    with pytest.raises(Forbidden):
        save_case(source.pk, actor=sam)


def test_another_teams_cases_do_not_exist(engine, model, case, olga, root):
    set_groups(root, ["billing"])
    engine.publish_agent("support", tools=["get_order"], team="billing")
    for action in (
        lambda: save_case(case.source_turn_id, actor=olga),
        lambda: remove_case(case.pk, actor=olga),
        lambda: start_run(case.set_id, actor=olga),
    ):
        with pytest.raises(NotFound):
            action()


def test_what_is_unfinished_erased_or_a_replay_cannot_be_saved(engine, olga, played):
    waiting = engine.submit("refund", order_id="1", amount=5)
    with pytest.raises(Conflict, match="has ended"):
        save_case(waiting.pk, actor=olga)
    turn = played()
    replay = evaluated(engine, save_case(turn.pk, actor=olga), olga).replay
    with pytest.raises(Conflict, match="is a replay"):
        save_case(replay.pk, actor=olga)
    SessionContext.objects.filter(pk=turn.session_id).update(erased_at=clock.now())
    assert evaluated(engine, EvalCase.objects.get(), olga).replay is None
    with pytest.raises(Conflict, match="erased"):
        save_case(turn.pk, actor=olga, name="again")


def test_saving_twice_makes_one_case_and_a_name_is_taken_once(olga, played):
    turn = played()
    case = save_case(turn.pk, actor=olga, name="kims-refund")
    assert save_case(turn.pk, actor=olga, name="kims-refund") == case
    for name in ("KIMS-refund", "../up", "_hidden", ""):
        with pytest.raises(Invalid):
            save_case(played().pk, actor=olga, name=name)
    [entry] = TrailEntry.objects.filter(type="case_saved")
    assert (entry.subject, "kim" in entry.detail_text) == (str(case.pk), False)


@pytest.mark.slow
def test_a_change_from_an_old_revision_is_refused(case, olga):
    change_case(case.pk, actor=olga, seen_version=1, expectations=Expectations(max_steps=3))
    with pytest.raises(Conflict):
        change_case(case.pk, actor=olga, seen_version=1, expectations=Expectations(max_steps=4))
    assert expectations_of(EvalCase.objects.get()).max_steps == 3


def test_deleting_a_case_takes_its_results_and_turns_no_run_green(engine, model, case, olga):
    model.script(LOOK, "No.")
    run = evaluated(engine, case, olga).run
    model.script(LOOK, "No.")
    evaluated(engine, case, olga)
    EvalCase.objects.filter(source_turn=case.source_turn).delete()
    assert (EvalResult.objects.count(), score_of(run).conclusion) == (0, "incomplete")


def test_a_check_that_could_never_bite_is_refused(engine):
    for given, words in [
        ({"forbidden": [{"tool": "refund"}]}, "Did you mean 'refund_order'"),
        ({"forbidden": [{"tool": "refund_order", "arguments": {"amuont": 5}}]}, "'amount'"),
        ({"output": [{"lacks": " "}]}, "which text"),
        ({"output": [{"lacks": "a", "contains": "b"}]}, "exactly one"),
        ({"max_cost": "NaN"}, "finite"),
        ({"most_step": 3}, "max_steps"),
    ]:
        with pytest.raises(Invalid, match=words):
            Expectations.read(given)
