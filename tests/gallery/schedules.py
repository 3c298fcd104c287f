from django.db.models.functions import Now
from django.test import override_settings

from tests.agentops.console.pages import visit
from tests.support.people import UserFactory
from turns.actions.cancel import cancel
from turns.models import WorkerCluster
from turns.models.callback import Callback, CallbackStatus
from turns.models.turn import STATE_VERSION
from turns.triggers.callbacks.settings import CallbackSettings
from turns.triggers.schedules.scheduler import Scheduler
from turns.triggers.schedules.settings import ScheduleSettings
from turns.triggers.schedules.steering import pause_schedule, run_now

REFUND = {"agent": "refund", "input": {"order_id": "1042", "amount": "5.00"}, "callback": "shop"}
LONG = "quarterly-reconciliation-for-all"
TABLES = {
    "nightly-goodwill": REFUND | {"cron": "30 2 * * *", "time_zone": "Europe/Berlin"},
    "hourly-sweep": REFUND | {"cron": "0 * * * *", "overlap": "queue"},
    "weekly": REFUND | {"cron": "0 9 * * mon"},
    "monthly": REFUND | {"cron": "0 0 L 6 *"},
    LONG: {
        "agent": "accountant",
        "cron": "5,10,15,20,25,35,40,45,50,55 8-18 * * *",
        "time_zone": "America/Argentina/Buenos_Aires",
        "message": "סכם את ההזמנות הפתוחות. " + "https://example.com/" + "long" * 20,
    },
}
SHOP = CallbackSettings(url="http://127.0.0.1:9/", secret_env="UNSET")


def pages(engine, cast):
    otto = UserFactory(username="otto", holds=["operator", "staff"])
    yield "schedules-none", visit(otto, "/admin/schedules/")
    tables = {name: ScheduleSettings(**table) for name, table in TABLES.items()}
    with override_settings(SCHEDULES=tables, CALLBACKS={"shop": SHOP}):
        scheduler = Scheduler()
        scheduler.fire_if_due()
        for name in ("nightly-goodwill", "weekly", "monthly"):
            run, _ = run_now(name, actor=otto)
            engine.work()
            engine.approve(run.turn)
        cancel(run_now("weekly", actor=otto)[0].turn_id, actor=otto)
        pause_schedule("weekly", actor=cast.olga)
        for days in (3, 1):
            cast.clock.advance(days=days)
            scheduler.fire_if_due()
            engine.work()
        WorkerCluster.objects.create(
            name="one", pid=1, state_version=STATE_VERSION, processes=2, busy=0, seen_at=Now()
        )
        yield "schedules", visit(otto, "/admin/schedules/")
        yield "schedule", visit(otto, "/admin/schedules/nightly-goodwill/")
        yield "schedule-broken", visit(cast.olga, f"/admin/schedules/{LONG}/")
    sent, failed, retrying, _ = Callback.objects.filter(status="queued").order_by("created_at")
    sent.move_to(CallbackStatus.SENT)
    failed.move_to(CallbackStatus.FAILED, "The server could not be reached. Connection refused.")
    retrying.error, retrying.attempts, failed.attempts = "The server answered with 503.", 3, 71
    for each in (sent, failed, retrying):
        each.save()
    yield "callbacks", visit(otto, "/admin/callbacks/")
