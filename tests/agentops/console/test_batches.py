import re

from django.contrib.auth.models import Group
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.agentops.console.pages import client_of, post, visit
from tests.support.batches import file, previewed, run_out, started
from turns.models import Agent
from turns.models.batch import Batch

NEW = "/admin/batches/new/refund/"


def path(batch, action=""):
    return f"/admin/batches/{batch.pk}/{action and action + '/'}"


def downloaded(user, address):
    return b"".join(client_of(user).get(address).streaming_content).decode("utf-8-sig")


def test_staff_upload_map_answer_start_and_download(engine, sam):
    assert downloaded(sam, f"{NEW}template/") == '"order_id","amount"\r\n'
    page = visit(sam, "/admin/batches/").follow("Refund").press("Upload", file=file(b"%PDF-"))
    assert (page.status, "PDF" in page.text) == (400, True)

    page = page.press("Upload", file=file("Ref;Amount\n<b>7;1,234\nmissing;5\n9;none\n"))
    assert "Choose a column for Order" in page.text
    assert "Nothing was started" not in page.text
    assert "disabled" in page.button("Start").attributes
    page = page.press("Update", {"columns.order_id": "A", "answers.B.decimal_mark": "."})
    assert page.rows[0] == "2 <b>7 1234 Ready"
    assert "Amount: “none”: Enter a number" in page.follow("Errors").rows[0]

    page = page.press("Start", reason="March")
    assert (page.status, "Choose to start only the good rows" in page.text) == (400, True)
    running = page.press("Start", errors="skip")
    assert running["status"].text == page.press("Start", errors="skip")["status"].text == "Running"
    assert running["filters"].text == "All rows 3 Queued 2 Left out for errors 1"
    assert "March" in running["history"].text

    run_out(engine, batch := Batch.objects.get())
    assert "no such order" in visit(sam, path(batch), {"status": "failed"}).rows[0]
    assert len(downloaded(sam, path(batch, "results")).splitlines()) == 4
    page = visit(sam, path(batch)).follow("Retry").press("Retry 1 row")
    page = page.follow("Cancel").press("Cancel the batch", reason="Wrong month")
    assert (page["status"].text, "Wrong month" in page["history"].text) == ("Cancelled", True)


def test_a_change_that_was_not_previewed_is_shown_and_not_started(engine, sam):
    page = visit(sam, path(previewed(sam).batch))
    page = page.press("Start", {"columns.amount": "", "fixed.amount": "99"})
    assert (page.status, page.rows[0]) == (409, "2 1 99 Ready")
    page = page.press("Update", {"fixed.amount": "lots"})
    assert (page.status, page.fields("Update")["fixed.amount"]) == (400, "lots")
    assert "Nothing ran" in page.press("Discard").text
    assert not Batch.objects.exists()


def test_only_its_owner_and_its_teams_operators_see_a_batch(engine, sam, sue, olga):
    batch = started(sam)
    assert visit(olga, path(batch)).status == 200
    team = Group.objects.create(name="Finance")
    team.user_set.add(sam, sue)
    Agent.objects.update(team=team)
    for outsider in (sue, olga):
        assert visit(outsider, "/admin/batches/").rows == []
        assert {visit(outsider, path(batch, each)).status for each in ("", "results")} == {404}
        assert {post(outsider, path(batch, x)).status for x in ("cancel", "retry", "discard")} == {
            404
        }


def test_pages_make_as_many_queries_for_twenty_rows_as_for_two(engine, sam):
    def queries(size, batches):
        content = "order,amount\n" + "".join(f"missing,{size}.{at}1\n" for at in range(size))
        batch = [started(sam, content, repeats="include") for _ in range(batches)][-1]
        draft, client = previewed(sam, content).batch, client_of(sam)
        run_out(engine, batch)
        client.get("/admin/batches/")
        with CaptureQueriesContext(connection) as captured:
            for address in ("/admin/batches/", path(batch), path(draft), path(batch, "retry")):
                assert client.get(address).status_code == 200
        return len(captured)

    assert queries(2, 1) == queries(10, 2)


def test_a_long_row_is_never_cut_inside_its_amount(engine, sam):
    rows = "".join(f"{'x' * length},1234567.89\n" for length in range(80, 92))
    page = visit(sam, path(started(sam, f"order_id,amount\n{rows}")))
    assert {re.search(r"amount ?([\d.]*)", each)[1] for each in page.rows} == {"1234567.89", ""}
