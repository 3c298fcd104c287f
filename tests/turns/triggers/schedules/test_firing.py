from datetime import timedelta

import pytest
from django.db import OperationalError

from tests.turns.test_races import elsewhere
from turns.actions.cancel import cancel
from turns.models import AgentTurn
from turns.triggers.schedules import runs
from turns.triggers.schedules.steering import pause_schedule, resume_schedule, run_now

MINUTELY = {"cron": "* * * * *"}


def test_a_slot_starts_one_turn_in_the_schedules_own_name(site, engine, outside):
    worker = site.start(nightly={})
    site.at("03-02 02:29:59", worker)
    assert site.history() == []
    site.at("03-02 02:30", worker)
    site.after(worker, minutes=1)
    [run] = site.runs()
    engine.work()
    engine.approve(run.turn)
    assert (run.turn.status, run.turn.requester.username) == ("completed", "schedule:nightly")
    assert len(outside.refunds) == 1


def test_two_schedulers_that_see_one_slot_make_one_run(transactional_db, site, otto, caplog):
    table = MINUTELY | {"overlap": "allow"}
    workers = [site.start(nightly=table), site.start(nightly=table)]
    for _ in range(5):
        site.after(minutes=1)
        elsewhere(*(each.fire_if_due for each in workers))
    assert site.history() == [f"03-01 12:0{minute} started" for minute in range(1, 6)]
    assert not caplog.records

    clicks = elsewhere(*[lambda: run_now("nightly", actor=otto, key="one-page")] * 2)
    assert sorted(is_new for _, is_new in clicks) == [False, True]
    assert AgentTurn.objects.count() == 6


def test_four_missed_days_make_one_run_and_the_skips_are_recorded(site):
    tables = {"nightly": {}, "strict": {"missed": "skip"}}
    site.start(**tables)
    site.at("03-05 09:00")
    worker = site.start(**tables)
    missed = [f"03-0{day} 02:30 missed" for day in (2, 3, 4)]
    assert site.history() == [*missed, "03-05 02:30 started"]
    assert site.history("strict") == [*missed, "03-05 02:30 missed"]
    assert AgentTurn.objects.count() == 1
    site.at("03-06 02:34", worker)
    assert site.history("strict")[-1] == "03-06 02:30 started"


def test_a_year_of_missed_minutes_is_a_few_rows_that_cover_them_all(site):
    worker = site.start(nightly=MINUTELY)
    site.after(worker, days=365)
    earliest, *listed = site.runs()
    assert (f"{earliest.slot:%F %H:%M}", earliest.until) == ("2027-03-01 12:01", listed[0].slot)
    assert [run.status for run in listed] == ["skipped"] * 19 + ["started"]
    assert site.now - listed[-1].slot < timedelta(minutes=1)


@pytest.mark.parametrize(("day", "fires"), [("03-28", "01:00"), ("10-31", "00:30")])
def test_half_past_two_runs_once_on_the_night_that_the_clocks_change(site, day, fires):
    site.at(f"{day} 00:00")
    worker = site.start(nightly={"time_zone": "Europe/Berlin", "overlap": "allow"})
    for _ in range(16):
        site.after(worker, minutes=15)
    assert site.history() == [f"{day} {fires} started"]


def test_a_run_that_awaits_approval_counts_as_running(site, engine, olga):
    rules = ("skip", "queue", "allow")
    worker = site.start(**{rule: MINUTELY | {"overlap": rule} for rule in rules})
    for _ in range(3):
        site.after(worker, minutes=1)
        engine.work()

    def outcomes():
        return [[run.code or run.status for run in site.runs(rule)] for rule in rules]

    assert site.runs("skip")[0].turn.status == "awaiting_approval"
    skipping, queueing, allowing = outcomes()
    assert skipping == ["started", "overlap", "overlap"]
    assert (queueing, allowing) == (["started", "queued", "queued"], ["started"] * 3)

    cancel(site.runs("queue")[0].turn_id, actor=olga)
    engine.approve(site.runs("skip")[0].turn)
    site.after(worker, seconds=6)
    assert outcomes()[1] == ["started", "started", "queued"]
    site.after(worker, minutes=1)
    assert outcomes()[0][-1] == "started"


def test_the_queue_and_the_history_are_bounded_and_keep_what_is_open(site, monkeypatch):
    monkeypatch.setattr(runs, "MOST_QUEUED", 1)
    monkeypatch.setattr(runs, "MOST_KEPT", 2)
    worker = site.start(nightly=MINUTELY | {"overlap": "queue"})
    for _ in range(6):
        site.after(worker, minutes=1)
    kept = ["12:01 started", "12:02 queued", "12:05 queue_full", "12:06 queue_full"]
    assert site.history() == [f"03-01 {each}" for each in kept]


def test_runs_share_a_session_only_if_the_table_names_one(site, engine):
    worker = site.start(nightly={}, shared={"session": "books"})
    for _ in range(2):
        site.after(worker, days=1)
        engine.work()
        for turn in AgentTurn.objects.unfinished():
            engine.approve(turn)
    assert [run.turn.session.key for run in site.runs("shared")] == ["books", "books"]
    assert len({run.turn.session_id for run in site.runs()}) == 2


def test_a_run_that_cannot_start_keeps_its_cause_and_stops_no_other(site, monkeypatch):
    def breaking(name, real):
        def call(*arguments, **options):
            if name in arguments:
                raise RuntimeError("a secret")
            return real(*arguments, **options)

        return call

    monkeypatch.setattr(runs, "start_turn", breaking("buggy", runs.start_turn))
    monkeypatch.setattr(runs, "open_account", breaking("cursed", runs.open_account))
    broken = {"absent": {"agent": "nobody"}, "bad": {"input": {"order_id": "7"}}, "buggy": {}}
    site.after(site.start(**broken, cursed={}, nightly={}), days=1)
    absent, bad, buggy = (site.runs(name)[0] for name in broken)
    assert {absent.status, bad.status, buggy.status} == {"failed"}
    assert (absent.code, absent.cause) == ("unknown_agent", "There is no agent named 'nobody'.")
    assert bad.cause.startswith("amount:")
    assert buggy.cause == "It raised RuntimeError. See the worker's log."
    assert AgentTurn.objects.get() == site.runs()[0].turn


def test_a_slot_that_meets_a_database_outage_runs_once_afterwards(site, monkeypatch):
    def lose_the_database(schedule):
        raise OperationalError

    worker = site.start(nightly={})
    with monkeypatch.context() as patch, pytest.raises(OperationalError):  # noqa: PT012
        patch.setattr(runs, "_forget_old_runs", lose_the_database)
        site.after(worker, days=1)
    assert not AgentTurn.objects.exists()
    worker.fire_if_due()
    assert (site.history(), AgentTurn.objects.count()) == (["03-02 02:30 started"], 1)


def test_with_nothing_due_it_makes_one_query_in_five_seconds(site, django_assert_num_queries):
    worker = site.start(**{f"s{number}": {} for number in range(20)})
    with django_assert_num_queries(2):
        for _ in range(40):
            site.after(worker, seconds=0.25)


def test_a_new_timing_does_not_back_fill_but_a_new_message_loses_no_slot(site):
    site.start(nightly={}, reworded={}, removed={})
    site.at("03-02 02:31")
    tables = {"nightly": {"cron": "15 2 * * *"}, "reworded": {"message": "New"}, "new": {}}
    site.start(**tables)
    site.after(site.start(**tables, removed={}), minutes=1)
    assert site.history() == ["03-02 02:30 changed"]
    assert site.history("new") == site.history("removed") == []
    assert AgentTurn.objects.get().message == "New"


def test_in_a_deploy_the_newer_settings_rule_until_their_workers_fall_silent(site):
    def table(message, cron):
        return {"message": message, "cron": cron, "overlap": "allow"}

    def fired(*workers, minutes):
        before = set(AgentTurn.objects.values_list("pk", flat=True))
        for _ in range(minutes * 3):
            site.after(*workers, seconds=20)
        return sorted(AgentTurn.objects.exclude(pk__in=before).values_list("message", flat=True))

    old = site.start(nightly=table("old", "* * * * *"), dropped=table("dropped", "*/2 * * * *"))
    new = site.start(nightly=table("new", "*/2 * * * *"))
    assert fired(old, new, minutes=6) == ["new"] * 3
    site.after(old, new, hours=1)  # Both were blind, so neither takes the other for dead.
    assert site.history()[-1] == "03-01 13:06 started"
    assert fired(old, minutes=4) == ["dropped", "old", "old"]


def test_a_machine_whose_clock_is_behind_does_not_repeat_a_slot(site, olga):
    worker = site.start(nightly={"overlap": "allow"})
    site.at("03-02 02:30", worker)
    site.at("03-02 02:29:50")
    pause_schedule("nightly", actor=olga)
    resume_schedule("nightly", actor=olga)
    site.at("03-03 02:30", worker)
    assert site.history() == ["03-02 02:30 started", "03-03 02:30 started"]
