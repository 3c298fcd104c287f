from django.core.files.base import ContentFile

from agentops.sdk import File, Run, playbook
from tests.agentops.api.caller import faulty_fields, problem


@playbook
def counting(run: Run, scans: list[File]) -> int:
    return sum(len(each.read()) for each in scans)


def send(caller, **parts):
    files = {name: ContentFile(content, name="Skån.txt") for name, content in parts.items()}
    return caller.client.post("/api/v1/uploads", files)


def test_an_upload_becomes_an_input_and_a_repeated_call_makes_one_turn(api, engine, sam):
    engine.install(counting)
    caller, answers = api(sam), []
    for _ in range(2):
        body = {"input": {"scans": [send(caller, file=b"12345").json()]}}
        answers.append(caller.post("agents/counting/s", body, headers={"Idempotency-Key": "k"}))
    turn = sam.turns.get()
    engine.work(turn)

    assert [each.status_code for each in answers] == [202, 200]
    assert turn.output_text == "5"
    assert caller.get(f"artifacts/{turn.artifacts.get().pk}").content == b"12345"


def test_a_wrong_upload_names_its_fault(api, engine, sam):
    engine.install(counting)
    caller = api(sam)
    unknown = send(caller, file=b"1").json() | {"size": 2}

    assert problem(send(caller, file=b"")) == (400, "empty_file")
    assert faulty_fields(send(caller, scan=b"1")) == ["file"]
    assert problem(caller.post("uploads", {"file": "MQ=="}))[0] == 415
    assert problem(caller.post("uploads", b"x", content_type="multipart/form-data"))[0] == 400
    refused = caller.post("agents/counting/s", {"input": {"scans": [unknown]}})
    assert faulty_fields(refused) == ["input.scans.0"]
