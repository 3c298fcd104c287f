from tests.agentops.api.caller import faulty_fields, problem
from tests.support.batches import file, previewed, run_out
from turns.models.batch import Batch


def test_a_batch_goes_from_upload_to_results(api, engine, sam, sue):
    caller, content = api(sam), "Ref;Amount\n7;1,234\nmissing;5\n9;none\n"
    assert b"order_id" in b"".join(caller.get("batches/new/refund/template").streaming_content)
    uploaded = caller.client.post("/api/v1/batches/new/refund", {"file": file(content)})
    assert (uploaded.status_code, uploaded.json()["status"]) == (201, "draft")
    at = f"batches/{uploaded.json()['id']}"

    preview = caller.get(f"{at}/preview").json()
    assert preview["headings"] == {"A": "Ref", "B": "Amount"}
    early = caller.post(f"{at}/start", {"seen_digest": preview["digest"]})
    assert problem(early) == (409, "batch_not_ready")
    wrong = {"columns": {"nothing": "A"}, "answers": {"B.decimal_mark": "dmy"}}
    assert faulty_fields(caller.post(f"{at}/preview", wrong)) == [
        "columns.nothing",
        "answers.B.decimal_mark",
    ]
    change = {"columns": {"order_id": "A"}, "answers": {preview["questions"][0]["key"]: "."}}
    preview = caller.post(f"{at}/preview", change).json()
    assert preview["rows"][0]["input"] == {"order_id": "7", "amount": "1234"}
    assert preview["rows"][2]["errors"][0].startswith("amount: ")

    body = {"seen_digest": preview["digest"]}
    assert faulty_fields(caller.post(f"{at}/start", body)) == ["errors"]
    assert caller.post(f"{at}/start", body | {"errors": "skip"}).json()["status"] == "running"
    assert problem(caller.get(f"{at}/preview")) == (409, "batch_started")
    run_out(engine, Batch.objects.get())
    assert caller.get(at).json()["counts"] == {"awaiting_approval": 1, "failed": 1, "invalid": 1}
    first = caller.get(f"{at}/rows?limit=2").json()
    assert [row["number"] for row in caller.get(first["next"]).json()["results"]] == [4]
    [failed] = caller.get(f"{at}/rows?status=failed").json()["results"]
    assert "no such order" in failed["error"]
    assert b"result_status" in b"".join(caller.get(f"{at}/results").streaming_content)

    assert caller.post(f"{at}/retry").json()["counts"]["queued"] == 1
    history = caller.post(f"{at}/cancel", {"reason": "Oops"}).json()["history"]
    assert [each["verb"] for each in history] == ["started", "retried", "cancelled"]
    assert caller.ids("batches?agent=refund") == [uploaded.json()["id"]]
    assert (api(sue).ids("batches"), api(sue).get(f"{at}/rows").status_code) == ([], 404)


def test_a_draft_is_discarded_by_a_token_that_may_submit(api, sam):
    at = f"batches/{previewed(sam).batch.pk}/discard"
    assert problem(api(sam, scopes=["read"]).post(at)) == (403, "missing_scope")
    assert api(sam).post(at).status_code == 204
    assert not Batch.objects.exists()
