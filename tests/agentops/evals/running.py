from agentops.testing import call
from turns.actions.edit import edit
from turns.actions.reject import reject
from turns.evals.advancing import advance
from turns.evals.runs import start_run

LOOK = call("get_order", {"order_id": "1"})


def refund(amount, order_id="1", **more):
    return call("refund_order", {"order_id": order_id, "amount": amount, **more})


def finish(engine, run):
    """What the job and the workers would do, in this thread."""
    for _ in range(50):
        if not advance(run.pk).is_running:
            run.refresh_from_db()
            return run
        engine.work()
    raise AssertionError("The run does not end.")


def evaluated(engine, case, actor, **options):
    """The case's result in a new run of its set."""
    return finish(engine, start_run(case.set_id, actor=actor, **options)).results.get(case=case)


def edited(engine, turn, second_reviewer, **arguments):
    request = engine.request(turn)
    edit(request.pk, reviewer=engine.reviewer, seen_hash=request.action_hash, arguments=arguments)
    engine.approve(turn, by=second_reviewer)
    return turn


def rejected(engine, turn, reason="Too much.", **options):
    request = engine.request(turn)
    seen = request.action_hash
    reject(request.pk, reviewer=engine.reviewer, seen_hash=seen, reason=reason, **options)
    engine.work(turn)
    return turn
