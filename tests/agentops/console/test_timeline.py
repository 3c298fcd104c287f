"""A turn's timeline: where the time went, idle gaps, search, and long turns."""

import re

from django.core.files.base import ContentFile
from django.utils import timezone

from agentops.presenting.turn.timeline import timeline
from agentops.sdk import File, Retryable, Run, ToolError, playbook
from tests.agentops.console.pages import turn_path, visit
from tests.agentops.console.stories import long_turn
from tests.agentops.console.test_lists import count_queries
from turns.actions.upload import upload


def sentences(page):
    return [next(each.all("div")).text for each in page["events"].all("li") if each.get("id")]


def test_time_is_split_for_the_turn_and_for_each_step(engine, clock, sam):
    turn = engine.submit("refund", order_id="1", amount="5")
    clock.advance(minutes=10)
    engine.work()
    clock.advance(hours=3)
    engine.approve(turn)

    page = visit(sam, turn_path(turn))

    assert re.search(r"Queue 10 min 5% Tool .* <1% Human 3 h 95%", page["time-split"].text)
    assert "Human 3 h" in page["step-2"].text
    assert "Human" not in page["step-1"].text
    gaps = [each.text for each in page["events"].all("li") if each.get("class") == "gap"]
    assert gaps == ["10 min in the queue", "3 h waiting for a person"]
    widths = [float(each.get("width", "0%")[:-1]) for each in page["time-split"].all("svg")][1:]
    assert min(widths) >= 1.5
    assert round(sum(widths)) == 100


def test_the_time_between_a_failure_and_its_retry_belongs_to_no_phase(trouble, clock, olga):
    [turn] = trouble.failures(1)
    clock.advance(hours=5)
    page = visit(olga, turn_path(turn)).follow("Retry").press("Retry this turn")
    assert "5 h without an event" in page["events"].text
    assert "5 h" not in page["time-split"].text


def test_search_and_the_failures_filter_live_in_the_address(engine, clock, refund, sam):
    reasons = ["The Bank is busy."]

    def fetch() -> None:
        if reasons:
            raise Retryable(reasons.pop(), retry_after=60)

    turn, _ = engine.attempt(fetch, mode="safe_readonly")
    clock.advance(minutes=5)
    engine.work()

    for query in ({"q": " busy BANK "}, {"only": "failures"}, {"q": "step", "only": "failures"}):
        page = visit(sam, turn_path(turn), query)
        [found] = sentences(page)
        assert found.startswith("Attempt 1 at “Step” failed.")
    assert page["connection"].get("data-page").endswith("?q=step&only=failures&step=1&event=1")
    assert page.fields("Search") == {"q": "step", "only": ["failures"]}
    assert next(page["events"].all("a")).get("href").startswith(f"{turn_path(turn)}#event-")
    assert "No event matches" in visit(sam, turn_path(turn), {"q": "\0<b>" * 999})["events"].text
    assert "No failures" in visit(sam, turn_path(refund), {"only": "failures"})["events"].text


def test_a_long_turn_is_folded_and_takes_no_more_queries(engine, olga):
    short = long_turn(engine, steps=2, ending=ToolError("Locked."))
    long = long_turn(engine, steps=40, ending=ToolError("Locked."))
    assert count_queries(olga, turn_path(long)) == count_queries(olga, turn_path(short))

    page = visit(olga, turn_path(long))

    folds = [each for each in page.root.all("details") if each.get("class") == "fold"]
    assert [(each.get("id"), "open" in each.attributes) for each in folds] == [
        ("steps-from-1", False),
        ("steps-from-26", True),
        ("events-from-1", False),
        ("events-from-101", True),
    ]
    assert next(folds[1].all("summary")).text == "Steps 26 to 40 1 failure"
    assert len(sentences(page)) == long.last_seq


def test_an_attached_file_is_named(engine, sam):
    @playbook
    def file_away(run: Run, paper: File) -> None: ...

    engine.install(file_away)
    stored = upload(ContentFile(b"Total: 5", "bill.txt"), actor=sam)
    turn = engine.submit("file_away", paper=stored.model_dump())
    page = visit(sam, turn_path(turn))
    assert "sam attached the file bill.txt." in sentences(page)
    assert page["task"].text == "The request Paper bill.txt"


def test_times_in_sentences_follow_the_readers_zone(engine):
    def nap(run: Run) -> None:
        run.sleep(3 * 86400)

    turn = engine.play(nap)
    with timezone.override("Asia/Kolkata"):
        lines = timeline(list(turn.events.all()), list(turn.items.all()), [])
        woken = timezone.localtime(turn.items.get().timeout_at)
        assert any(line.sentence.endswith(f", {woken:%H:%M}.") for line in lines)


def test_a_very_long_turn_sends_its_latest_rows_and_the_rest_on_request(engine, olga):
    def counting(run: Run) -> None:
        for _ in range(60):
            run.uuid()

    page = visit(olga, turn_path(engine.play(counting)))

    assert [page[f"step-{at}"].tag for at in (50, 51)] == ["span", "details"]
    assert page["connection"].get("data-page").endswith("?step=51&event=1")
    assert visit(olga, page.path, {"step": "25"})["step-1"].tag == "details"
    assert "Show steps 1 to 50" in page.text
