import hashlib

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from pypdfium2 import PdfDocument

from agentops.demo import folder
from agentops.home.loading import load_home
from approvals.models import ApprovalGrant
from tools.base.errors import Conflict
from turns.actions.answer import answer
from turns.actions.approve import approve
from turns.actions.edit import edit
from turns.actions.upload import upload
from turns.models import Question

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("transactional_db")]

OFFICE = "/admin/demo/office/"


def words_in(pdf):
    pages = (page.get_textpage().get_text_range() for page in PdfDocument(bytes(pdf)))
    return " ".join(" ".join(pages).split())


def caught(home):
    return list((home / "var" / "mail").glob("*.eml"))


def corrected(engine, **corrections):
    turn = engine.run("proposal", briefing="cafe-muller.md")
    answer(Question.objects.get().pk, actor=engine.requester, value=corrections)
    engine.work(turn)
    return turn


def test_the_corrected_proposal_is_mailed_once_approved(engine, home, client, sam):
    turn = corrected(engine, discount=15, remark="We deliver **free** | of charge.")
    [approved] = engine.request(turn).arguments["attachments"]
    assert "2,190.00" in Question.objects.get().text
    assert caught(home) == []

    engine.approve(turn)

    assert turn.output_text == "Sent the proposal to jonas@example.com."
    client.force_login(sam)
    assert "Our proposal for Café Müller" in client.get(OFFICE).text
    pdf = client.get(f"{OFFICE}{caught(home)[0].stem}/0/").content
    assert hashlib.sha256(pdf).hexdigest() == approved["sha256"]
    assert "Discount of 15% -328.50 Total 1,861.50 We deliver **free** | of" in words_in(pdf)
    assert client.get(f"{OFFICE}{caught(home)[0].stem}/1/").status_code == 404


def test_another_pdf_needs_another_approval(engine, home, rita, ravi):
    first = engine.request(turn := corrected(engine))
    other = upload(SimpleUploadedFile("proposal.pdf", b"%PDF-1.4 another"), actor=ravi)
    arguments = first.arguments | {"attachments": [other.model_dump()]}
    edit(first.pk, reviewer=ravi, seen_hash=first.action_hash, arguments=arguments)

    with pytest.raises(Conflict):
        approve(first.pk, reviewer=rita, seen_hash=first.action_hash)
    engine.work(turn)

    assert engine.request(turn).action_hash != first.action_hash
    assert caught(home) == []


def test_a_pdf_that_changes_after_its_approval_voids_it(engine, home, rita):
    request = engine.request(turn := corrected(engine))
    approve(request.pk, reviewer=rita, seen_hash=request.action_hash)
    turn.artifacts.filter(name="proposal.pdf").update(content=b"%PDF-1.4 another")

    engine.work(turn)

    assert ApprovalGrant.objects.get(request=request).voided_at
    assert (turn.status, caught(home)) == ("failed", [])
    assert "does not match its digest" in turn.error


def test_the_report_counts_its_files_and_names_one_that_it_cannot_read(engine, home):
    turn = engine.run("document_report")

    assert turn.output_text.startswith("3 of 12 documents mention “delay”. The report")
    progress = [each.data for each in turn.events.filter(type="tool_progress")]
    assert (progress[-1]["done"], progress[-1]["total"]) == (12, 12)
    report = words_in(turn.artifacts.get(name="report.pdf").content)
    assert "A broken loom will delay" in report
    assert "…Joinery Birchwood delivers" in report

    (home / "office" / "suppliers" / "alder-mill-notice.pdf").write_bytes(b"%PDF-1.4 torn")
    turn = engine.run("document_report")
    assert "2 of 11 documents mention “delay”. 1 more could not be read." in turn.output_text


def test_without_the_extra_the_shop_still_opens(engine, tmp_path, monkeypatch, client, sam):
    monkeypatch.setattr(folder, "find_spec", lambda name: None)
    monkeypatch.setenv("AGENTOPS_HOME", str(tmp_path / "light"))
    load_home(folder.make_demo_home())

    client.force_login(sam)
    assert "agentops-console[documents]" in client.get(OFFICE).text
    assert engine.run("refund", order_id="1042", amount="5").status == "awaiting_approval"


def test_the_report_counts_documents_whose_passages_are_left_out(engine):
    turn = engine.run("document_report", topic="e")

    assert turn.output_text.startswith("12 of 12 documents")
    assert "more passages are left out" in words_in(turn.artifacts.get(name="report.pdf").content)


@pytest.mark.parametrize(
    ("more", "fault"),
    [("- 1,200 x Wool throw", "1,200 x Wool throw"), ("So.\n" * 9000 + "- 2 x Wool throw", "long")],
    ids=["odd line", "long"],
)
def test_no_wanted_line_is_silently_left_out_of_a_proposal(engine, home, more, fault):
    with (home / "office" / "briefings" / "cafe-muller.md").open("a") as briefing:
        briefing.write(more)

    turn = engine.run("proposal", briefing="cafe-muller.md")

    assert turn.status == "failed"
    assert fault in turn.error
