"""The figures about prompts, against what the model really received."""

from agentops.sdk import Run
from tests.support.talking import answering, is_for_a_summary, said, set_window
from tests.turns.figures.story import figures
from turns.actions.replay import fork
from turns.models import Reading


def test_compaction_hits_and_old_history_follow_the_prompts(engine, model, settings):
    set_window(settings, 4000)
    answering(model)
    for _ in range(10):
        engine.run("support", "word " * 400, session="chat")
    prompts = [each for each in model.requests if not is_for_a_summary(each)]
    hits, old = (figures()[name] for name in ("compaction_hits", "old_history"))
    assert (hits.rows, 0 < hits.value < 1) == (10, True)
    assert hits.value == sum("SUMMARY" in said(each) for each in prompts) / 10

    shares = Reading.objects.filter(measure="prompt").order_by("at").values_list("value", flat=True)
    for share, request in zip(shares, prompts, strict=True):
        whole = len(str([request["system"], request["tools"], request["messages"]]))
        assert abs(share / 10_000 - (len(said(request)) - 2000) / whole) < 0.06
    assert min(shares) == 0 < old.value <= old.p95 < 1


def test_a_task_is_no_turn_of_its_own_and_a_replay_counts_for_nothing(engine, model, olga):
    def fan(run: Run) -> list:
        return [run.prompt("Hello."), *run.tasks(["One.", "Two."])]

    answering(model)
    fork(engine.play(fan).pk, actor=olga)
    engine.work()
    found = figures()
    assert (found["throughput"].value, found["cost"].rows, found["old_history"].rows) == (1, 3, 3)
