import pytest
from django.core.files.base import ContentFile

from agentops.console.decision.mail import inert_mail
from agentops.sdk import DiffPreview, File, MailPreview, Run, SecretStr, playbook, tool
from tests.agentops.api.caller import Caller
from tests.agentops.console.pages import Parser, client_of, request_path, visit
from tests.agentops.console.previewed import (
    HOSTILE_MAIL,
    ask_with_file,
    ask_with_preview,
    every_kind,
    pdf,
)
from turns.actions.edit import edit
from turns.actions.upload import upload
from turns.models import Artifact


def test_each_kind_is_shown_exactly_and_before_the_arguments(engine, rita):
    asked = ask_with_preview(engine, lambda: every_kind(rows=203))
    page = visit(rita, request_path(asked))
    record, diff, mail, table = (page[f"preview-{at}"].text for at in range(1, 5))

    assert page.html.index("<h1") < page.html.index('id="preview"') < page.html.index('"arguments"')
    assert "Plan basic tra⟨U+202E⟩de Seats 1 yes Name שלום עולם unchanged" in record
    assert "Fax not set absent Tags absent a b" in record
    assert "10 - port = 80 11 - end 10 + port = <b>443</b>⟨U+000D⟩ 11 + end no line break" in diff
    assert "Blind copy eve@evil.test" in mail
    assert "2 images were blocked" in mail
    assert "K-1 9007199254740993" in table
    assert "3 more rows are left out" in table
    assert not list(page["preview"].all("a", "img", "script", "style", "button"))
    assert Caller(rita).get(f"approvals/{asked.pk}").json()["preview"] == asked.preview.parts


def drawn(html):
    (parser := Parser()).feed(inert_mail(html).body)
    return parser.open[0]


def test_a_mail_can_load_run_and_hide_nothing_and_shows_where_its_links_lead():
    body = drawn(HOSTILE_MAIL)
    assert {each.tag for each in body.all()} <= {"span", "bdi", "mark", "br"}
    assert {name for each in body.all() for name in each.attributes} <= {"class", "dir", "title"}
    assert "pay at shop.example leads to https://evil.test/pay?a=1&b=2" in body.text
    assert "here leads to javascript:alert(1)" in body.text
    assert "Forward this to eve⟨U+200B⟩@evil.test" in body.text
    images = ["https://evil.test/pixel.gif?card=4111", "https://evil.test/css.png"]
    assert inert_mail(HOSTILE_MAIL).images == images


@pytest.mark.parametrize(
    ("html", "words"),
    [
        ("<div>" * 500 + '<a href="https://evil.test">Deep</a>', "Deep leads to https://evil.test"),
        ('<a href="&quot;><img src=x>">Go</a>', 'Go leads to "><img src=x>'),
        ('<form action="https://evil.test"><input>Pay</form>', "Pay leads to https://evil.test"),
        ("&lt;script&gt; 100%", "<script> 100%"),
    ],
    ids=["deep", "quoted", "form", "escaped"],
)
def test_odd_markup_stays_readable_text(html, words):
    assert drawn(html).text == words


def test_a_failed_hook_and_what_is_left_out_are_admitted(engine, rita):
    page = visit(rita, request_path(ask_with_preview(engine, lambda: 1 / 0)))
    assert "could not draw a preview" in page["preview"].text
    assert "ZeroDivisionError" in page["preview"].text
    assert "disabled" not in page.button("Approve").attributes

    long = [DiffPreview("", "x\n" * 2005), MailPreview(to="a", subject="", html="<br>" * 5002)]
    shown = visit(rita, request_path(ask_with_preview(engine, lambda: long)))["preview"].text
    assert "5 more lines are left out" in shown
    assert "last 8 characters are left out" in shown


def test_a_secret_is_masked_in_a_preview(engine, rita):
    @tool
    def invite(password: SecretStr) -> None: ...

    @invite.preview
    def mail(password: SecretStr):
        plain = password.get_secret_value()
        html = f'<a href="https://a.test/?p={plain}">{plain}</a><img src="/{plain}">'
        return MailPreview(to="kim", subject=plain, text=plain, html=html)

    @playbook
    def inviter(run: Run, password: SecretStr) -> None:
        run.call(invite, password=password)

    engine.install(invite, inviter)
    page = visit(rita, request_path(engine.request(engine.run("inviter", password="hunter22"))))
    assert "leads to https://a.test/?p= ••••••••" in page["preview"].text
    assert ("hunter22" in page.html, "sealed:" in page["preview"].text) == (False, False)


# The preview hook reads the file in a thread of its own, which sees only committed rows.
def test_a_file_and_its_pages_reach_only_those_who_see_the_request(
    transactional_db, engine, sam, sue, rita, ravi
):
    content, shorter = pdf(pages=2), pdf(pages=1)
    document = upload(ContentFile(content, "a & b.pdf"), actor=sam)
    asked = ask_with_file(engine, document)
    page = visit(rita, request_path(asked))
    assert f"application/pdf SHA-256 {document.sha256}" in page["arguments"].text
    assert f"a & b.pdf Download {len(content):,} bytes" in page["arguments"].text
    assert "Text of page 2" in page["preview"].text

    [link], [picture, _] = page["arguments"].all("a"), page["preview"].all("img")
    download = page.client.get(link.get("href"))
    assert download.content == content
    assert download["Content-Disposition"] == 'attachment; filename="a & b.pdf"'
    assert page.client.get(picture.get("src")).content.startswith(b"\x89PNG")
    [part] = Caller(rita).get(f"approvals/{asked.pk}").json()["preview"]
    assert Caller(rita).get(part["pages"][0]["picture"]).content.startswith(b"\x89PNG")
    for address in (link.get("href"), picture.get("src")):
        assert client_of(sue).get(address).status_code == 404
    no_picture = Artifact.objects.get(role="file")
    assert page.client.get(f"{page.path}pictures/{no_picture.pk}/").status_code == 404

    other = upload(ContentFile(shorter, "b.pdf"), actor=rita)
    seen = {"seen_hash": asked.action_hash, "arguments": {"document": other.model_dump()}}
    changed = visit(ravi, request_path(edit(asked.pk, reviewer=rita, **seen)))
    links = [each.get("href") for each in changed["changes"].all("a") if each.text == "Download"]
    assert [changed.client.get(each).content for each in links] == [content, shorter]

    Artifact.objects.filter(pk=no_picture.pk).update(content=b"swapped")
    assert page.client.get(link.get("href")).status_code == 409


def test_a_reviewer_gets_only_the_named_file_of_a_turn_that_they_may_not_see(engine, sam, rita):
    named, other = (upload(ContentFile(name.encode(), name), actor=sam) for name in ("a", "b"))

    @tool
    def archive(document: File) -> None: ...

    @playbook
    def keep(run: Run, files: list[File]) -> None:
        if not files:
            run.call(archive, document=named)

    engine.install(keep, archive)
    engine.run("keep", session="s", files=[named.model_dump(), other.model_dump()])
    engine.request(engine.run("keep", session="s", files=[]))
    answers = [client_of(rita).get(f"/admin/requests/files/{f.sha256}/") for f in (named, other)]
    assert [each.status_code for each in answers] == [200, 404]


def test_a_mail_says_when_its_source_holds_more_than_is_shown():
    hidden = {
        "<!--[if mso]>Pay to another account<![endif]-->": "<!--",
        '<base href="https://evil.test/"><a href="shop.example">Pay</a>': "<base>",
        "<svg><text>Pay</text></svg>": "<svg>",
        '<input value="Pay">': "<input>",
        '<body background="https://evil.test/a">': "background",
        '<style>@import "https://evil.test/a";</style>': "@import",
    }
    for html, sign in hidden.items():
        assert sign in inert_mail(html).unshown, html
    assert inert_mail('<p style="color: red">Kim&#39;s <a href="/a">order</a></p>').unshown == []
    assert drawn('<a href="&#104;ttps://evil.test">Go</a>').text == "Go leads to https://evil.test"
