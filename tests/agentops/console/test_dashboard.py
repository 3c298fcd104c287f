import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentops.console.dashboard.wording import amount
from agentops.presenting import paging
from approvals.people.accounts import set_groups
from approvals.people.locality import choose_locality
from tests.agentops.api.caller import Caller, faulty_fields, problem
from tests.agentops.console.pages import Page, visit
from tests.turns.figures.story import Story, fill
from turns.reports.figures.catalogue import FIGURES, Unit

DASHBOARD = "/admin/dashboard/"


@pytest.fixture
def story(engine, clock, model):
    return Story(engine, clock, model)


def opened(page, link):
    return Page(page.client, page.client.get(link.get("href")))


def headline(page, name):
    return next(each for each in page[name].all("p") if each.get("class") == "headline").text


def count_of(page):
    return int(page["count"].text.split()[0])


def test_every_figure_bar_and_legend_leads_to_exactly_its_rows(story, home, olga):
    story.of_everything(home, olga)
    choose_locality(olga, time_zone="Asia/Kathmandu", number_format=".,")
    page = visit(olga, DASHBOARD)
    assert "style=" not in page.html
    assert headline(page, "throughput") == "7"
    assert headline(page, "outcomes") == "71,4% 5 of 7 turns"
    assert headline(page, "duplicates_confirmed") == "1 among 3 writes"
    assert "," not in "".join(
        each.get("y", "") + each.get("x", "") for each in page.root.all("rect")
    )
    for name, figure in FIGURES.items():
        card = page[name]
        assert str(figure.definition) in card.text
        link = next(card.all("a"))
        listing = opened(page, link)
        assert int(link.text.split()[0]) == count_of(listing) == len(listing.rows) > 0, name
        for link in (link for legend in card.all("ul") for link in legend.all("a")):
            assert int(link.text.split()[-1]) == len(opened(page, link).rows), name
        bars = [link.get("href") for chart in card.all("svg") for link in chart.all("a")]
        lines = [line for body in card.all("tbody") for line in body.all("tr")]
        assert bars == [next(line.all("a")).get("href") for line in lines]
        for line in lines:
            assert int(line.text.split()[-1]) == len(opened(page, next(line.all("a"))).rows), name


def test_the_api_gives_the_same_figures_and_pages_through_their_rows(story, home, olga):
    story.of_everything(home, olga)
    api = Caller(olga)
    found = api.get("figures?range=30d").json()
    assert found["behind_since"] is None
    values = {}
    for figure in found["results"]:
        name, rows = figure["name"], []
        address = f"figures/{name}/rows?range=30d&limit=4&order=largest"
        while address:
            listing = api.get(address).json()
            rows, address = rows + listing["results"], listing["next"]
        assert listing["count"] == figure["rows"] == len({str(row) for row in rows}), name
        assert figure["value"] is not None
        values[name] = figure["value"], [row["value"] for row in rows]
    assert values["context_growth"] == (300, [700, 300])
    assert values["cost"][0] == pytest.approx(sum(values["cost"][1]))
    assert api.get("figures?agent=support").json()["results"][0]["value"] == 2


def test_another_teams_turns_are_in_no_figure(story, engine, olga, root, ada, sam, model):
    set_groups(sam, ["finance"])
    engine.publish_agent("ledger", tools=[], team="finance")
    model.script("Hello.")
    engine.run("ledger", "Hi")
    engine.submit("ledger", "Waiting")
    story.clock.advance(minutes=5)
    assert "lag" in visit(root, DASHBOARD)
    assert "lag" not in visit(olga, DASHBOARD)
    fill()
    theirs, ours = visit(root, DASHBOARD), visit(olga, DASHBOARD)
    assert "lag" not in theirs
    assert headline(theirs, "throughput") == "1"
    assert all(headline(ours, name).startswith("No data") for name in FIGURES)
    assert "No turns yet" in ours.text
    assert "Ledger" not in ours.text
    for name in ("throughput", "queue_age"):
        assert [count_of(visit(each, f"{DASHBOARD}{name}/")) for each in (root, olga)] == [1, 0]
    assert visit(olga, DASHBOARD, {"agent": "ledger"}).status == 400
    for user in (ada, sam):
        assert visit(user, DASHBOARD).status == visit(user, f"{DASHBOARD}cost/").status == 403
        assert problem(Caller(user).get("figures")) == (403, "forbidden")


def test_a_wrong_filter_says_what_to_do_and_shows_no_figure(engine, olga):
    api = Caller(olga)
    for name, query, field, words in [
        ("", "range=5y", "range", "Choose one of the ranges"),
        ("", "first_day=soon", "first_day", "Give a date like"),
        ("", "last_day=2026-01-01", "first_day", "Give the first day too"),
        ("", "first_day=2026-02-01&last_day=2026-01-01", "first_day", "must not come after"),
        ("", "first_day=2020-01-01&last_day=2026-01-01", "first_day", "at most 366 days"),
        ("", "first_day=9999-12-31&last_day=9999-12-31", "first_day", "Use a year from"),
        ("", "agent=nobody", "agent", "no such agent"),
        ("outcomes", "kind=odd", "kind", "Use one of all, done"),
        ("outcomes", "turn=7", "turn", "Give a turn's reference"),
        ("outcomes", "since=0001-01-02T00:00%2B05:00", "since", "Use a year from"),
        ("outcomes", "since=0001-01-01T00:00%2B05:00", "since", "Give a time like"),
        ("outcomes", "until=2001-01-01T00:00Z", "until", "must come after the start"),
    ]:
        page = visit(olga, f"{DASHBOARD}{name and name + '/'}?{query}")
        assert (page.status, "throughput" in page, "count" in page) == (400, False, False)
        assert words in page.text
        assert faulty_fields(api.get(f"figures{name and f'/{name}/rows'}?{query}")) == [field]
    assert faulty_fields(api.get("figures?agnet=x")) == ["agnet"]
    assert visit(olga, f"{DASHBOARD}nothing/").status == 404


def test_a_duplicate_is_confirmed_from_the_rows_and_taken_back_by_the_api(story, olga, sam):
    story.refund()
    turn = story.refund()
    fill()
    writes = visit(olga, DASHBOARD).follow("Find a write")
    assert len(writes.rows) == 2
    one = visit(olga, writes.path, {"kind": "all", "turn": turn.reference})
    refused = one.press("Confirm the duplicate", note=" ")
    assert (refused.status, "Say how you know" in refused.text) == (400, True)
    assert "Two on the statement" in refused.press("Confirm", note="Two on the statement").text
    late = one.press("Confirm the duplicate", note="I saw it too")
    assert (late.status, late.fields("Confirm")["note"]) == (409, "I saw it too")
    fill()
    [row] = visit(olga, writes.path).rows
    assert turn.reference in row
    address = f"items/{turn.items.last().pk}/duplicate"
    body = {"note": "It was another order.", "happened_twice": False}
    assert problem(Caller(sam).post(address, body)) == (403, "forbidden")
    assert Caller(olga).post(address, body).json()["happened_twice"] is False
    fill()
    assert count_of(visit(olga, writes.path)) == 0


def test_the_pages_take_the_same_queries_for_any_number_of_turns(story, olga, monkeypatch):
    client, counts = visit(olga, DASHBOARD).client, []
    names = ["", "latency/", "time_to_decision/", "request_age/", "duplicates_prevented/"]
    for turns in (1, 4):
        for _ in range(turns):
            story.refund(decided=600)
            story.refund(then="")
        fill()
        with CaptureQueriesContext(connection) as queries:
            for name in names:
                query = "range=90d&kind=all" if name else "range=90d"
                assert client.get(f"{DASHBOARD}{name}?{query}").status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]
    monkeypatch.setattr(paging, "PAGE_SIZE", 3)
    first = visit(olga, f"{DASHBOARD}latency/")
    second = first.follow("Next")
    assert (count_of(second), len({*first.rows, *second.rows})) == (5, 5)


def test_rounding_never_turns_a_little_into_nothing():
    assert [amount(each, Unit.SHARE) for each in (0, 0.00001, 0.99999, 1)] == [
        "0%",
        "0.1%",
        "99.9%",
        "100%",
    ]
    assert [amount(each, Unit.DOLLARS) for each in (0, 0.000004, 0.0042, 1234.5)] == [
        "$0.00",
        "$0.000004",
        "$0.0042",
        "$1,234.50",
    ]
