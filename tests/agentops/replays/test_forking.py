from agentops.testing import call
from tests.agentops.api.caller import Caller, faulty_fields, problem
from tests.agentops.console.pages import post, turn_path, visit
from tests.agentops.replays.conftest import give_to_another_team
from turns.models import Replay
from turns.retention.erasing import erase_session


def test_the_form_says_what_will_happen_and_sending_it_twice_makes_one_replay(source, olga):
    form = visit(olga, turn_path(source, "fork"), {"step": "3"})
    assert "None of the agent's tools runs" in form["beforehand"].text
    assert "cost money" in form["beforehand"].text
    assert form.fields("Start")["prompt"] == source.version.prompt
    first, second = form.press("Start"), form.press("Start")
    made = Replay.objects.get()
    assert first.path == second.path == turn_path(made.turn, "comparison")
    assert (made.from_ordinal, made.turn.brief_text) == (3, "")
    form.press("Start", prompt="Be\r\nquick.")
    assert Replay.objects.exclude(pk=made.pk).get().turn.brief.prompt == "Be\nquick."


def test_another_version_brings_its_own_prompt_unless_that_was_edited(engine, model, source, olga):
    engine.publish_agent("support", tools=["get_order"])
    form = visit(olga, turn_path(source, "fork"))
    assert form["id_agent_version"].text == "Version 2: current Version 1: the original"
    for typed, sent in [({}, "Help."), ({"prompt": "Mine."}, "Mine.")]:
        model.script("Done.")
        form.press("Start", typed, agent_version="2")
        engine.work()
        assert model.requests[-1]["system"] == sent


def test_a_fault_is_shown_at_its_field_and_nothing_typed_is_lost(source, olga, ada):
    form = visit(olga, turn_path(source, "fork"))
    faults = [
        ({"model": "antropic/x"}, "Did you mean 'anthropic'"),
        ({"from_step": "9" * 30}, "Choose a step from 1 to 6"),
        ({"from_step": "x"}, "Choose one of these steps"),
        ({"agent_version": "7"}, "Choose a published version"),
        ({"key": "x"}, "This form is damaged"),
    ]
    for typed, words in faults:
        page = form.press("Start", {"prompt": "<b>Mine</b>", **typed})
        assert (page.status, words in page.text) == (400, True)
        assert page.fields("Start")["prompt"] == "<b>Mine</b>"
    erase_session(source.session_id, actor=ada, reason="Asked for")
    page = form.press("Start")
    assert (page.status, "was erased" in page["refusal"].text) == (409, True)
    assert not Replay.objects.exists()


def test_only_the_teams_operators_fork_compare_and_read_prompts(source, sam, sue, rita, olga):
    replay = Caller(olga).post(f"turns/{source.pk}/replays").json()["id"]
    item = source.items.first().pk

    def statuses(user):
        pages = [turn_path(source, "fork"), f"/admin/prompts/{item}/"]
        pages += [f"/admin/prompts/{item}/body.json"]
        api = Caller(user)
        found = {visit(user, each).status for each in pages}
        found.add(post(user, pages[0], {"from_step": 1, "agent_version": 1}).status)
        found.add(api.post(f"turns/{source.pk}/replays").status_code)
        found |= {
            api.get(p).status_code for p in (f"turns/{source.pk}/replays", f"items/{item}/prompt")
        }
        compared = {visit(user, f"/admin/turns/{replay}/comparison/").status}
        return found, compared | {api.get(f"turns/{replay}/comparison").status_code}

    assert statuses(sam) == statuses(rita) == ({403}, {404})
    assert statuses(sue) == ({404}, {404})
    give_to_another_team()
    assert statuses(olga) == ({404}, {403})
    assert Replay.objects.count() == 1


def test_the_api_forks_once_for_a_key_lists_and_compares(engine, model, source, olga):
    api, path, key = Caller(olga), f"turns/{source.pk}/replays", {"Idempotency-Key": "k"}
    body = {"from_step": 3, "prompt": "Be mean.", "agent_version": 1}
    first, again = api.post(path, body, headers=key), api.post(path, body, headers=key)
    assert (first.status_code, again.status_code, first.json()) == (202, 200, again.json())
    assert problem(api.post(path, {}, headers=key)) == (422, "idempotency_key_reused")
    for name, value in [("from_step", "1"), ("agent_version", 10**30), ("model", "x"), ("step", 1)]:
        assert faulty_fields(api.post(path, {name: value})) == [name]
    assert problem(Caller(olga, ["read"]).post(path))[0] == 403
    assert api.ids(path) == [first.json()["id"]]

    model.script(call("refund_order", {"order_id": "1", "amount": "2"}), "No.")
    engine.work()
    found = api.get(first.json()["comparison_url"]).json()
    assert [each["likeness"] for each in found["steps"]] == ["same"] * 2 + ["changed"] * 3
    assert (found["kept"], found["first_difference"], found["is_output_same"]) == (2, 2, False)
    assert found["steps"][3]["replay"]["arguments"]["amount"] == "2"
    assert (found["original"]["prompt"], found["replay"]["prompt"]) == (
        source.version.prompt,
        "Be mean.",
    )
    assert problem(api.get(f"turns/{source.pk}/comparison")) == (404, "not_found")
