"""What a reviewer is asked, and what the answer covers."""

import hashlib
import json
from email import message_from_bytes, policy

import pytest

from agentops.home.errors import HomeError
from agentops.sdk import Run, ToolContext, playbook, tool
from approvals.models import ApprovalRequest
from tests.tools.toolkits.mail.server import MAIL, SENDER
from tools.declaration.files import File
from turns.actions.approve import approve
from turns.context.results import result_block

PDF = b"%PDF-1.7\r\n.\r\n" + bytes(range(256))


@tool(mode="safe_readonly")
def make_offer(ctx: ToolContext) -> File:
    return ctx.attach("Angebot für Ana.pdf", PDF)


@playbook
def offer(run: Run) -> object:
    copies = {"cc": ["bo@example.com"], "bcc": ["archive@example.com"]}
    return run.call("send_mail", **MAIL, **copies, attachments=[run.call(make_offer)])


def test_the_mail_that_arrives_is_the_one_that_was_approved(
    transactional_db, configure, engine, smtp
):
    configure(smtp.table())
    engine.install(make_offer, offer)
    turn = engine.run("offer")
    request = engine.request(turn)
    assert request.summary == "Send ana@example.com the mail “Your offer”"
    assert (request.irreversible, request.facts["sender"], smtp.letters) == (True, SENDER, [])
    assert hashlib.sha256(PDF).hexdigest() in request.arguments_text
    for shown in (SENDER, "bo@example.com", "archive@example.com", "Here it is.", "Ana.pdf"):
        assert shown in request.preview.text
    assert [part["kind"] for part in request.preview.parts] == ["mail", "problem"]  # A torn PDF.

    engine.approve(turn)

    [letter], key = smtp.letters, turn.items.get(tool="send_mail").idempotency_key
    assert (letter.sender, letter["From"]) == ("sales@shop.example", SENDER)
    assert letter.recipients == ["ana@example.com", "bo@example.com", "archive@example.com"]
    assert (letter["To"], letter["Cc"]) == ("ana@example.com", "bo@example.com")
    assert b"archive" not in letter.raw
    [attached] = letter.iter_attachments()
    assert (attached.get_filename(), attached.get_content()) == ("Angebot für Ana.pdf", PDF)
    receipt = json.loads(turn.output_text)
    assert letter["Message-ID"] == receipt["message_id"] == f"<{key}@shop.example>"
    assert (receipt["accepted"], receipt["refused"]) == (letter.recipients, {})


def test_another_sender_or_route_needs_a_new_approval(configure, call, engine, smtp, home):
    caught = f'[mail]\ncatch_in = "var/mail"\nsender = "{SENDER}"'
    for changed in (smtp.table().replace("sales@", "boss@"), smtp.table()):
        configure(caught)
        turn = call("send_mail", **MAIL)
        first = engine.request(turn)
        approve(first.pk, reviewer=engine.reviewer, seen_hash=first.action_hash)
        configure(changed)
        engine.work(turn)
        assert engine.request(turn) != first
    assert smtp.letters == []


def test_a_domain_that_was_taken_out_stops_an_approved_mail(configure, call, engine, smtp):
    configure(smtp.table())
    turn = call("send_mail", **MAIL)
    request = engine.request(turn)
    approve(request.pk, reviewer=engine.reviewer, seen_hash=request.action_hash)
    configure(smtp.table('domains = ["shop.example"]'))
    engine.work(turn)
    assert (turn.status, smtp.letters) == ("failed", [])


def test_a_mail_beyond_the_limits_fails_before_anyone_is_asked(configure, call, smtp):
    configure(smtp.table('domains = ["Example.com"]\nmax_recipients = 3'))
    for change, words in [
        ({"to": ["ana@example.org"]}, "ana@example.org is not at an allowed domain: example.com"),
        ({"cc": ["ana@notexample.com"]}, "mail.domains"),
        ({"bcc": ["ana@example.com.evil.example"]}, "mail.domains"),
        ({"to": ["ana@sub.example.com"]}, "mail.domains"),
        ({"bcc": [f"{name}@example.com" for name in "abc"]}, "up to 3 recipients"),
        ({"subject": "Hello\nBcc: eve@example.org"}, "line break"),
    ]:
        turn = call("send_mail", **MAIL | change)
        assert turn.status == "failed"
        assert words in turn.error
    assert not ApprovalRequest.objects.exists()


def test_attachments_beyond_the_limit_fail_before_anyone_is_asked(configure, engine, smtp):
    configure(smtp.table(f"max_attachment_bytes = {len(PDF) - 1}"))
    engine.install(make_offer, offer)
    assert "mail.max_attachment_bytes" in engine.run("offer").error
    assert not ApprovalRequest.objects.exists()


def test_a_caught_mail_is_one_file(configure, call, engine, home):
    configure(f'[mail]\ncatch_in = "var/mail"\nsender = "{SENDER}"\ndomains = ["example.com"]')
    turn = call("send_mail", **MAIL | {"to": [f"{name}@EXAMPLE.com" for name in "abcd"]})
    assert engine.request(turn).summary.startswith("Send a@example.com, b@example.com and 2 more")
    assert "not sent" in engine.request(turn).facts["route"]
    engine.approve(turn)

    [file] = (home / "var/mail").iterdir()
    assert file.name == f"{turn.items.get().idempotency_key}.eml"
    assert message_from_bytes(file.read_bytes(), policy=policy.default)["Subject"] == "Your offer"
    assert json.loads(turn.output_text)["status"] == "Caught in var/mail. Nothing was sent."


def test_a_mail_that_misses_a_recipient_is_only_partly_done(configure, call, engine, smtp):
    configure(smtp.table())
    smtp.refusals = {"bo@example.com": "550 No such user"}
    engine.approve(turn := call("send_mail", **MAIL, cc=["bo@example.com"]))

    assert (turn.status, turn.outcome, len(smtp.letters)) == ("completed", "partly_done", 1)
    told = result_block(turn.items.get())["content"]
    assert told.startswith("The call was carried out only in part. Not sent to bo@example.com")


def test_a_homes_own_tool_cannot_silently_take_its_place(configure, smtp, home):
    own = "from agentops.sdk import tool\n@tool\ndef send_mail() -> None: ...\n"
    (home / "toolkits" / "own.py").write_text(own)
    with pytest.raises(HomeError, match=r"own\.py: agentops\.toml also turns on a tool named"):
        configure(smtp.table())
