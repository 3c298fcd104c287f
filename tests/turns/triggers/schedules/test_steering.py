import pytest
from django.contrib.auth.models import Group
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentops.sdk import Run, SecretStr, playbook
from approvals.models import TrailEntry
from tests.agentops.api.caller import Caller, problem
from tests.agentops.console.pages import post, visit
from tools.base.errors import Forbidden
from turns.actions.cancel import cancel
from turns.models import Agent, AgentTurn

PAGE = "/admin/schedules/nightly/"
VERBS = ("run", "pause", "resume")


def trail():
    entries = TrailEntry.objects.filter(type__startswith="schedule_").order_by("seq")
    return [f"{entry.actor} {entry.type} {entry.subject}" for entry in entries]


def test_a_double_click_is_one_run_whose_steps_its_author_cannot_approve(site, engine, otto):
    site.configure(nightly={"overlap": "allow"})
    page = visit(otto, PAGE)
    page.press("Run now")
    after = page.press("Run now")
    turn = AgentTurn.objects.get()
    assert f"It has started, as {turn.reference}." in after.text
    assert "By hand, by otto" in after.rows[0]
    assert trail() == ["otto schedule_run nightly"]
    engine.work()
    with pytest.raises(Forbidden):
        engine.approve(turn, by=otto)
    engine.approve(turn)
    assert turn.status == "completed"
    assert len(after.press("Run now").rows) == 2


def test_run_now_obeys_the_rule_for_overlap_and_says_why_it_cannot_start(site, otto):
    worker = site.start(nightly={}, patient={"overlap": "queue"}, absent={"agent": "nobody"})
    api, key = Caller(otto), {"Idempotency-Key": "k"}
    first, repeat = (api.post("schedules/nightly/run", headers=key) for _ in range(2))
    assert (first.status_code, repeat.status_code, repeat.json()) == (202, 200, first.json())
    assert problem(api.post("schedules/nightly/run")) == (409, "overlap")
    assert problem(api.post("schedules/absent/run")) == (409, "cannot_start")
    assert "no agent named 'nobody'" in post(otto, "/admin/schedules/absent/run/").text

    started, queued = (api.post("schedules/patient/run").json() for _ in range(2))
    assert (queued["status"], queued["turn"], queued["turn_status"]) == ("queued", None, None)
    cancel(started["turn"], actor=otto)
    site.after(worker, seconds=6)
    assert site.runs("patient")[1].turn.submitted_by == otto


def test_a_pause_outlasts_a_deploy_and_resuming_makes_up_for_nothing(site, olga):
    worker = site.start(nightly={"overlap": "queue"})
    site.after(worker, days=1)
    site.after(worker, days=1)
    page = visit(olga, PAGE)
    page.press("Pause")
    assert "olga paused it" in page.press("Pause")["upcoming"].text
    worker = site.start(nightly={"cron": "0 3 * * *", "overlap": "allow"})
    site.after(worker, days=3)
    resumed = Caller(olga).post("schedules/nightly/resume").json()
    assert (resumed["paused_at"], resumed["upcoming"][0]) == (None, "2027-03-07T03:00:00Z")
    site.after(worker, minutes=1)
    site.at("03-07 03:00", worker)
    assert site.history() == ["03-02 02:30 started", "03-03 02:30 paused", "03-07 03:00 started"]
    assert trail() == ["olga schedule_paused nightly", "olga schedule_resumed nightly"]


def test_only_operators_of_the_agents_team_see_and_steer_a_schedule(site, sam, olga, otto):
    site.after(site.start(nightly={}), days=1)
    staff, operator = Caller(sam), Caller(olga)
    assert staff.get("schedules").status_code == visit(sam, PAGE).status == 403
    assert {staff.post(f"schedules/nightly/{verb}").status_code for verb in VERBS} == {403}
    assert problem(operator.post("schedules/nightly/run")) == (403, "forbidden")
    assert "disabled" in visit(olga, PAGE).button("Run now").attributes

    Agent.objects.filter(name="refund").update(team=Group.objects.create(name="finance"))
    outsider = Caller(otto)
    assert outsider.get("schedules").json()["results"] == []
    assert "No schedules" in visit(otto, "/admin/schedules/").text
    answers = [outsider.post(f"schedules/nightly/{verb}") for verb in VERBS]
    answers += [outsider.get(f"schedules/{path}") for path in ("nightly", "nightly/runs", "%00")]
    assert {each.status_code for each in answers} == {404}
    assert trail() == []

    site.configure(nightly={"agent": "support"})  # Its past still belongs to finance.
    assert outsider.get("schedules/nightly").json()["last_run"] is None
    assert outsider.get("schedules/nightly/runs").json()["results"] == []


def test_the_screens_and_the_api_show_what_became_of_each_slot(site, engine, olga):
    @playbook
    def reset(run: Run, password: SecretStr, user: int) -> None:
        pass

    engine.install(reset)
    table = {"agent": "reset", "input": {"password": "hunter22", "user": "kim"}}
    worker, api = site.start(nightly=table), Caller(olga)
    site.after(days=2)
    assert "Overdue" in visit(olga, "/admin/schedules/").rows[0]
    site.after(worker)
    assert "Active Last run Could not start" in visit(olga, "/admin/schedules/").rows[0]
    page, shown = visit(olga, PAGE), api.get("schedules/nightly")
    assert "Could not start user:" in page.rows[0]
    assert "Skipped No worker was running" in page.rows[1]
    assert shown.json()["last_run"]["code"] == "invalid"
    assert shown.json()["input"]["user"] == "kim"
    assert "hunter22" not in page.html + shown.text
    assert len(api.ids("schedules/nightly/runs?status=skipped")) == 1
    site.configure(nightly=table | {"cron": "0 4 * * *"})
    assert api.get("schedules/nightly").json()["is_in_force"] is False


def test_the_lists_make_as_many_queries_for_twenty_rows_as_for_two(site, olga):
    api = Caller(olga)

    def queries(count):
        worker = site.start(nightly={}, **{f"s{number}": {} for number in range(count - 1)})
        site.after(worker, days=count)
        api.get("schedules")  # A token's first use in a while is noted.
        with CaptureQueriesContext(connection) as made:
            assert len(visit(olga, "/admin/schedules/").rows) == count
            assert len(visit(olga, PAGE).rows) >= count
            assert len(api.get("schedules").json()["results"]) == count
            assert len(api.ids("schedules/nightly/runs")) >= count
        return len(made)

    assert queries(2) == queries(20)
