"""People view, add, correct and remove memories, in the console and through the API."""

import threading

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from approvals.models import TrailEntry
from approvals.people.accounts import set_groups
from tests.agentops.api.caller import Caller, faulty_fields, problem
from tests.agentops.console.pages import post, visit
from tools.base import clock as product_clock
from tools.base.errors import Conflict
from turns.actions.memories import add_memory, correct_memory
from turns.models.memory import Memory

LIST = "/admin/memory/"


def path(memory, action=""):
    return f"{LIST}{memory.pk}/{action and action + '/'}"


def listed(user, **query):
    page = visit(user, LIST, query)
    shown = [each.text for each in page.root.all("a") if "data-row" in each.attributes]
    query = "&".join(f"{name}={value}" for name, value in query.items())
    assert [
        each["text"] for each in Caller(user).get(f"memories?{query}").json()["results"]
    ] == shown
    return shown


def test_a_person_adds_corrects_and_removes_their_own(engine, sam):
    first_use = visit(sam, LIST)
    assert "Nothing is remembered yet" in first_use.text
    form = first_use.follow("Add a memory")
    refused = form.press("Save", agent="support", text=f"Use sealed:{'a' * 64}")
    assert (refused.status, "cannot hold a secret" in refused.text) == (400, True)
    page = refused.press("Save", text="Likes <b>tea</b>", lifetime="30").follow("Likes <b>tea</b>")
    memory = Memory.objects.get()
    assert (memory.user, memory.labels) == (sam, ["private"])
    assert "already remembers" in form.press("Save", agent="support", text=memory.text).text

    page = page.press("Save the correction", text="Likes coffee")
    assert (page["remembered"].text, Memory.objects.get().expires_at) == (
        "Likes coffee",
        memory.expires_at,
    )
    assert "No expiry" in page.press("Save the correction", lifetime="longest").text
    assert "Nothing is remembered" in page.press("Remove this memory").text
    entries = TrailEntry.objects.filter(subject=str(memory.pk), actor=sam)
    assert [each.type[7:] for each in entries] == ["added", "corrected", "corrected", "removed"]
    assert entries[0].detail == {"agent": "support", "scope": "own", "version": 1}


def test_a_correction_never_overwrites_one_unseen(engine, olga, ada):
    memory = add_memory("support", "Shut on Monday", actor=olga, scope="shared", private=False)
    Memory.objects.update(is_untrusted=True)
    page = visit(olga, path(memory))
    correct_memory(memory.pk, actor=ada, seen_version=1, text="Shut on Tuesday")
    page = page.press("Save the correction", text="").press("Save the", text="Shut on Friday")
    assert (page.status, page["remembered"].text) == (409, "Shut on Tuesday")
    page.press("Save the correction", private="on")
    memory.refresh_from_db()
    assert (memory.text, memory.author) == ("Shut on Friday", olga)
    assert memory.labels == ["private", "untrusted"]


def test_each_person_sees_and_changes_only_what_is_theirs(engine, sam, sue, rita, olga, ada, root):
    engine.publish_agent("payroll", tools=[], team="finance")
    set_groups(ada, ["finance"])
    own = add_memory("support", "Own", actor=sam)
    shared = add_memory("support", "Shared", actor=olga, scope="shared", private=False)
    hidden = add_memory("support", "Private", actor=olga, scope="shared")
    teams = add_memory("payroll", "Team", actor=ada, scope="shared", private=False)
    turn = engine.submit("support", "Hello", by=sue)
    Memory.objects.filter(pk=shared.pk).update(source_turn=turn, author=sue)
    assert [listed(each) for each in (sam, rita, olga, root)] == [
        ["Shared", "Own"],
        [],
        ["Private", "Shared"],
        ["Team", "Private", "Shared"],
    ]
    for_sam = visit(sam, path(shared)).html + Caller(sam).get(f"memories/{shared.pk}").text
    assert not any(each in for_sam for each in (str(turn.pk), turn.reference, ">sue<", '"sue"'))
    assert visit(olga, path(shared)).follow(f"From turn {turn.reference}").status == 200
    for user, memory, status in [
        (sam, shared, 403),
        (sam, hidden, 404),
        (root, own, 404),
        (olga, teams, 404),
    ]:
        change = {"text": "Mine", "seen_version": 1}
        assert post(user, path(memory), {**change, "lifetime": "unchanged"}).status == status
        assert post(user, path(memory, "remove")).status == status
        assert Caller(user).post(f"memories/{memory.pk}/correct", change).status_code == status
    for user, agent, scope, status in [
        (sam, "support", "shared", 403),
        (rita, "support", "own", 403),
        (olga, "payroll", "shared", 404),
    ]:
        body = {"agent": agent, "scope": scope, "text": "Mine"}
        assert Caller(user).post("memories", body).status_code == status
    assert (visit(rita, f"{LIST}add/").status, Memory.objects.count()) == (403, 4)


def test_the_list_is_searched_and_filtered_and_leaves_out_the_expired(engine, clock, sam, olga):
    cafe = add_memory("support", "Meets at Café Müller", actor=sam)
    add_memory("refund", "100% on Mondays", actor=olga, scope="shared", private=False)
    brief = add_memory("support", "Away", actor=sam, expires_at=product_clock.after(60))
    clock.advance(minutes=2)
    for query in ({"q": "MULLER cafe"}, {"q": cafe.reference}, {"label": "private"}):
        assert listed(sam, **query) == [cafe.text]
    for query in ({"q": "0%"}, {"scope": "shared"}, {"agent": "refund"}):
        assert listed(sam, **query) == ["100% on Mondays"]
    for query in ({"q": "away"}, {"q": "?"}, {"q": "\0"}, {"scope": "all"}):
        assert "No memory matches" in visit(sam, LIST, query).text
    assert visit(sam, path(brief)).status == 404


def test_the_lists_make_as_many_queries_for_20_memories_as_for_2(engine, sam):
    api, turn, counts = Caller(sam), engine.submit("support", "Hello"), []
    for numbers in (range(2), range(2, 20)):
        for number in numbers:
            add_memory("support", f"Fact {number}", actor=sam)
        Memory.objects.update(source_turn=turn)
        client = visit(sam, LIST).client
        with CaptureQueriesContext(connection) as queries:
            client.get(LIST)
            api.get("memories")
        counts.append(len(queries))
    assert counts[0] == counts[1]
    assert len(api.ids(api.get("memories?limit=15").json()["next"])) == 5


def test_the_api_adds_corrects_and_removes(engine, olga):
    api, body = Caller(olga), {"agent": "support", "text": "Shut", "scope": "shared"}
    narrow = Caller(olga, scopes=["read", "submit"])
    assert problem(narrow.post("memories", body)) == (403, "missing_scope")
    for time in ("2001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"):
        assert faulty_fields(api.post("memories", {**body, "expires_at": time})) == ["expires_at"]
    added = api.post("memories", {**body, "expires_at": product_clock.after(99).isoformat()}).json()
    assert (added["author"], added["labels"], added["version"]) == ("olga", ["private"], 1)
    place = f"memories/{added['id']}"
    corrected = api.post(f"{place}/correct", {"seen_version": 1, "text": "Open"}).json()
    assert (corrected["text"], corrected["expires_at"]) == ("Open", added["expires_at"])
    assert problem(api.post(f"{place}/correct", {"seen_version": 1})) == (409, "memory_changed")
    assert problem(narrow.post(f"{place}/remove")) == (403, "missing_scope")
    assert (api.post(f"{place}/remove").status_code, api.get(place).status_code) == (204, 404)


@pytest.mark.slow
def test_the_same_memory_sent_at_once_is_kept_once(transactional_db, engine, sam):
    barrier, refused = threading.Barrier(4), []

    def add():
        barrier.wait()
        try:
            add_memory("support", "Likes tea", actor=sam)
        except Conflict as refusal:
            refused.append(refusal.code)
        finally:
            connection.close()

    threads = [threading.Thread(target=add) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (Memory.objects.count(), refused) == (1, ["memory_exists"] * 3)
