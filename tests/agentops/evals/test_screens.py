import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.test import RequestFactory
from django.test.utils import CaptureQueriesContext

from approvals.people.accounts import set_groups
from tests.agentops.api.caller import Caller, faulty_fields, problem
from tests.agentops.console.pages import client_of, post, visit
from tests.agentops.evals.running import evaluated, finish, rejected
from tests.support.people import UserFactory
from turns.evals.cases import change_case, expectations_of, save_case
from turns.evals.expectations import Expectations
from turns.evals.suggesting import suggest
from turns.models.evaluation import EvalCase, EvalRun


def test_an_offer_becomes_a_case_that_is_run_and_read(engine, olga):
    turn = rejected(engine, engine.run("refund", order_id="1", amount=500), "<b>No</b>")
    page = visit(olga, "/admin/evals/")
    assert "<b>No</b>" in page["offers"].text
    page = page.follow("Save as a case").press("Save the case", name="too-much")
    assert expectations_of(EvalCase.objects.get()) == suggest(turn)
    page = page.press("Run")
    assert "Running" in page["status"].text
    finish(engine, EvalRun.objects.get())
    page = visit(olga, page.path)
    assert "which is forbidden" in page["results"].text
    assert [page.follow(each).status for each in ("Replay", "Side by side")] == [200, 200]
    assert "Cancelled" in page.follow("Refund / main").press("Run").press("Cancel the run").text
    page.follow("too-much").press("Remove this case")
    assert "has since been removed" in visit(olga, page.path).text


@pytest.mark.slow
def test_rows_are_added_moved_and_removed_and_an_error_loses_nothing(case, olga):
    page = visit(olga, f"/admin/evals/cases/{case.pk}/").press("Move up")
    page = page.press("Remove argument 2").press("Add a check").press("Add a forbidden call")
    typed = {"output.0.value": "Line one\r\nline two", "forbidden.0.tool": "send_mial"}
    page = page.press("Save the case", typed, max_cost="cheap", max_steps="9")
    assert (page.status, "Did you mean 'send_mail'" in page["forbidden.0"].text) == (400, True)
    assert "max_cost-error" in page
    page.press("Save the case", {"forbidden.0.tool": "send_mail"}, max_cost="0,5")
    assert expectations_of(EvalCase.objects.get()).written == {
        "calls": [
            {"tool": "refund_order", "arguments": {"amount": "5", "order_id": "1"}, "exact": True},
            {"tool": "get_order", "arguments": {"order_id": "1"}},
        ],
        "forbidden": [{"tool": "send_mail"}],
        "output": [{"contains": "Line one\nline two"}],
        "max_cost": "0.5",
        "max_steps": 9,
    }
    for odd in ({"~remove": "calls.9.arguments.3"}, {"~add": "output.0.arguments"}, {}):
        assert post(olga, page.path, odd).status in (200, 400)


@pytest.mark.slow
def test_a_colleagues_change_is_not_replaced_unseen(case, olga):
    page = visit(olga, f"/admin/evals/cases/{case.pk}/")
    change_case(case.pk, actor=olga, seen_version=1, expectations=Expectations())
    page = page.press("Save the case", max_steps="7")
    assert page.status == 409
    page.press("Save the case")
    assert expectations_of(EvalCase.objects.get()).max_steps == 7


def test_the_history_and_the_offer_are_shown_only_to_those_who_may(case, olga, ada, sam, engine):
    def is_offered(user):
        request = RequestFactory().get("/")
        request.user = user
        turn = EvalCase.objects.get().source_turn
        return "Save as" in render_to_string("console/evals/offer.html", {"turn": turn}, request)

    path = f"/admin/evals/cases/{case.pk}/"
    assert ["I am Kim." in visit(each, path).text for each in (olga, ada)] == [True, False]
    assert [visit(sam, each).status for each in (path, "/admin/evals/")] == [403, 403]
    assert [is_offered(each) for each in (olga, ada, sam)] == [True, True, False]
    set_groups(member := UserFactory(holds=["operator"]), ["billing"])
    engine.publish_agent("support", tools=[], team="billing")
    assert [is_offered(each) for each in (olga, member)] == [False, True]
    assert (visit(olga, path).status, "No cases" in visit(olga, "/admin/evals/").text) == (
        404,
        True,
    )


def test_lists_make_as_many_queries_for_twenty_rows_as_for_two(engine, olga):
    client, api = client_of(olga), Caller(olga)
    turn = engine.run("refund", order_id="missing", amount=5)

    case = save_case(turn.pk, actor=olga)

    def queries(names):
        for name in names:
            for cases in (case.set, case.set.agent.eval_sets.create(name=f"s{name}")):
                cases.cases.create(name=f"n{name}", author=olga)
                cases.runs.create(version=turn.version, actor=olga, case_count=1)
        run, earlier = case.set.runs.order_by("-created_at")[:2]
        for each in case.set.cases.all():
            each.results.create(run=run, baseline=each.results.create(run=earlier))
        rejected(engine, engine.run("refund", order_id="1", amount=1))
        pages = ["", f"sets/{case.set_id}/", f"sets/{case.set_id}/runs/", f"runs/{run.pk}/"]
        routes = ["sets", "cases", "offers", "runs", f"runs/{run.pk}/results"]
        client.get("/admin/evals/"), api.get("evals/sets")
        with CaptureQueriesContext(connection) as captured:
            assert {client.get(f"/admin/evals/{each}").status_code for each in pages} == {200}
            assert {api.get(f"evals/{each}").status_code for each in routes} == {200}
        return len(captured)

    assert queries(range(2)) == queries(range(2, 20))


def test_the_api_goes_from_an_offer_to_results(engine, olga, sam):
    api, turn = Caller(olga), rejected(engine, engine.run("refund", order_id="1", amount=500))
    [offer] = api.get("evals/offers").json()["results"]
    assert (offer["turn"], offer["corrections"][0]["was_rejected"]) == (str(turn.pk), True)
    suggested = api.get(f"evals/offers/{turn.pk}").json()
    bad = {"turn": offer["turn"], "expect": {"calls": [{"tool": "nothing"}]}}
    assert faulty_fields(api.post("evals/cases", bad)) == ["expect.calls.0.tool"]
    case = api.post("evals/cases", {"turn": offer["turn"]}).json()
    assert case["expect"] == suggested["expect"]
    change = {"seen_version": 1, "expect": case["expect"] | {"known_failure": True}}
    assert api.post(f"evals/cases/{case['id']}", change).json()["version"] == 2
    assert problem(Caller(sam).post("evals/runs", {"set": case["set"]})) == (403, "forbidden")
    run = api.post("evals/runs", {"set": case["set"]}).json()
    evaluated(engine, EvalCase.objects.get(), olga)
    [result] = api.get(f"evals/runs/{run['id']}/results?verdict=failed").json()["results"]
    assert (result["is_regression"], result["compared_with"]) == (False, None)
    assert api.get(f"evals/runs/{run['id']}").json()["counts"]["excused"] == 1
    assert problem(api.post(f"evals/runs/{run['id']}/cancel")) == (409, "run_ended")
    assert api.post(f"evals/cases/{case['id']}/remove").status_code == 204
    assert api.ids(f"evals/cases?set={case['set']}") == []
