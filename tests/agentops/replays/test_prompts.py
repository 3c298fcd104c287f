import io
import json

from django.core.files.base import ContentFile
from PIL import Image

from agentops.sdk import File, Run, SecretStr, playbook
from agentops.testing import Failure, Reply, call, text, thinking
from tests.agentops.api.caller import Caller, faulty_fields, problem
from tests.agentops.console.pages import client_of, visit
from tests.agentops.replays.conftest import LOOK
from tools.base.secrets import MASK
from turns.actions.replay import fork
from turns.actions.upload import upload
from turns.models import SentPrompt
from turns.retention.erasing import erase_session


def path_of(item):
    return f"/admin/prompts/{item.pk}/"


def picture(owner):
    content = io.BytesIO()
    Image.new("RGB", (4, 4)).save(content, "PNG")
    return upload(ContentFile(content.getvalue(), "dot.png"), actor=owner)


def test_each_attempt_shows_the_very_body_that_the_provider_got(engine, model, clock, olga):
    answer = Reply([text("Done.")], input_tokens=1200, cached_tokens=3400)
    model.script([thinking("PONDERED"), LOOK], Failure(message="Too busy"), answer)
    turn = engine.run("support", "<script>Look\u202e</script>")
    clock.advance(seconds=60)
    engine.work()
    item, api = turn.items.last(), Caller(olga)
    page = visit(olga, path_of(item))
    assert page["message-1"].text == "1 User <script>Look⟨U+202E⟩</script>"
    assert all(each in page["message-2"].text for each in ("PONDERED", "Call get_order"))
    assert all(each in page["message-3"].text for each in ("Result get_order", '"Kim"'))
    assert "You work at the support desk." in page["system"].text
    assert '"order_id"' in page["tools"].text
    for words in ("4,600 in, 20 out", "3,400 read", "version 1", "Matches its digest"):
        assert words in page["details"].text
    failed = page.follow("Attempt 1")
    assert ("Too busy" in failed["failure"].text, "4,600" in failed.text) == (True, False)

    [shown] = page.follow("Request body")["whole"].all("pre")
    assert json.loads(shown.raw_text.replace("⟨U+202E⟩", "\u202e")) == model.requests[-1]
    file = client_of(olga).get(f"{path_of(item)}body.json")
    assert json.loads(file.getvalue()) == model.requests[-1]
    found = api.get(f"items/{item.pk}/prompt?attempt=1").json()
    assert (found["sent"]["body"], found["usage"]) == (model.requests[-2], None)
    assert [each["was_answered"] for each in found["attempts"]] == [False, True]

    for query in ({"attempt": "3"}, {"attempt": "²"}, {"part": "99"}):
        assert visit(olga, path_of(item), query).status == 404
    assert problem(api.get(f"items/{item.pk}/prompt?attempt=3")) == (404, "unknown_attempt")
    assert faulty_fields(api.get(f"items/{item.pk}/prompt?attempt=x")) == ["attempt"]
    assert visit(olga, path_of(turn.items.get(kind="tool"))).status == 404


def test_a_secret_is_masked_even_where_a_text_is_cut_and_a_file_is_named(engine, model, sam, olga):
    file = picture(sam)

    @playbook
    def careless(run: Run, key: SecretStr, photo: File) -> str:
        return run.prompt("x" * 2970 + key.get_secret_value() + "y" * 99, attachments=[photo])

    engine.install(careless)
    model.script("Done.")
    item = engine.run("careless", key="hunter2", photo=file).items.last()
    page = visit(olga, path_of(item))
    assert all(each in page["messages"].text for each in ("dot.png", "image/png", file.sha256))
    for each in (page, page.follow("Read all of it"), page.follow("Request body")):
        assert (MASK in each.text, "sealed:" in each.html, "hunter2" in each.html) == (
            True,
            False,
            False,
        )


def test_a_huge_prompt_comes_in_pages_that_leave_nothing_out(engine, model, olga):
    calls = [call("get_order", {"order_id": str(number)}) for number in range(25)]
    model.script(calls, "Done.")
    item = engine.run("support", "word " * 100_000 + "THE END").items.last()
    page = visit(olga, path_of(item))
    assert ("part-40" in page, "part-41" in page, "THE END" in page.text) == (True, False, False)
    assert "part-51" in page.follow("Last")
    whole = page.follow("Read all of it")
    assert "THE END" in whole.follow("Last").text
    assert max(len(each.html) for each in (page, whole, page.follow("Request body"))) < 100_000


def test_a_change_to_any_row_that_a_prompt_is_made_of_is_noticed(source, olga):
    item, first = source.items.last(), SentPrompt.objects.order_by("pk").first()
    changes = [
        (first, "parts_text", first.parts_text.replace("Refund 1", "Refund 2"), None),
        (item.prompts.get(), "options_text", first.options_text.replace("[]", '["x"]'), None),
        (first, "head_text", "{", "lost"),
    ]
    for row, field, changed, not_kept in changes:
        rows = SentPrompt.objects.filter(pk=row.pk)
        rows.update(**{field: changed})
        found = Caller(olga).get(f"items/{item.pk}/prompt").json()
        assert (found["matches_digest"], found["not_kept"]) == (False, not_kept)
        assert "mismatch" in visit(olga, path_of(item))
        rows.update(**{field: getattr(row, field)})
    assert "mismatch" not in visit(olga, path_of(item))


def test_it_says_why_a_prompt_is_not_kept(engine, source, olga, ada):
    replay = fork(source.pk, actor=olga, from_ordinal=6)
    engine.work()
    page = visit(olga, path_of(replay.items.last()))
    assert "A replay kept this reply" in page["not-kept"].text
    item = source.items.last()
    assert page.follow("See what the original").path == path_of(item)

    erase_session(source.session_id, actor=ada, reason="Asked for")
    page = visit(olga, path_of(item))
    assert ("was erased" in page["not-kept"].text, "mismatch" in page) == (True, False)
    assert visit(olga, f"{path_of(item)}body.json").status == 404
    found = Caller(olga).get(f"items/{item.pk}/prompt").json()
    assert (found["sent"], found["not_kept"]) == (None, "erased")
