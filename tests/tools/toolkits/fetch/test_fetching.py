import gzip

import pytest
from cryptography import x509

from tests.tools.toolkits.http.calling import invoke
from tests.tools.toolkits.http.server import Raw, Says, Server, certified
from tools.declaration.errors import ToolError

pytestmark = pytest.mark.once


@pytest.fixture
def fetch(fetcher):
    def run(url, **keys):
        return invoke(fetcher(**{"allow_networks": ["127.0.0.1/32"]} | keys), url=url)

    return run


def moved(place):
    return Says(status=302, headers={"Location": place, "Set-Cookie": "a=1"})


def test_a_page_comes_from_the_address_that_was_checked(fetch, site, network, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:9")
    network.names["site.test"] = iter([["127.0.0.1"], ["10.0.0.1"]]).__next__
    site.answer = Says(b"<title>Hi</title><p>Hello")
    page = fetch(f"{site.url}/a?b=1")
    assert page == {"url": f"{site.url}/a?b=1", "title": "Hi", "truncated": False, "text": "Hello"}
    assert (network.looked_up, network.dialled) == (["site.test"], ["127.0.0.1"])
    assert site.seen[0].headers["Host"] == f"site.test:{site.port}"


def test_the_next_address_is_tried_when_one_refuses(fetch, site, network):
    network.names["site.test"] = ["127.0.0.2", "127.0.0.1"]
    assert fetch(site.url, allow_networks=["127.0.0.0/30"])["text"] == '{"ok": true}'
    assert network.dialled == ["127.0.0.2", "127.0.0.1"]


def test_each_redirect_is_checked_again(fetch, site, network):
    network.names["inner.test"] = ["10.0.0.1"]
    for place, keys, fault in [
        ("http://10.0.0.1/", {}, "not a public address"),
        ("//inner.test/", {}, "not public"),
        ("http://0xa.1/", {}, "plainly written"),
        ("file:///a", {}, "begins with https"),
        ("http://[", {}, "refused URL"),
        ("http://inner.test/", {"domains": ["site.test"]}, "allowed domains"),
        ("/again", {}, "more than 5 times"),
    ]:
        site.answer = moved(place)
        with pytest.raises(ToolError, match=fault):
            fetch(site.url, **keys)
    assert set(network.dialled) == {"127.0.0.1"}


def test_a_name_that_turns_private_between_redirects_is_refused(fetch, site, network):
    network.names["site.test"] = iter([["127.0.0.1"], ["10.0.0.1"]]).__next__
    site.answer = moved("/next")
    with pytest.raises(ToolError, match="not public"):
        fetch(site.url)
    assert network.dialled == ["127.0.0.1"]


def test_a_redirect_is_followed_without_its_cookie(fetch, site):
    site.answer = lambda seen: moved("../c") if seen.target == "/a/b" else Says(b"Here")
    assert fetch(f"{site.url}/a/b")["url"] == f"{site.url}/c"
    assert site.seen[1].headers["Cookie"] is None


def test_the_certificate_is_checked_against_the_name(fetch, network, tmp_path):
    network.names |= {"site.test": ["127.0.0.1"], "other.test": ["127.0.0.1"]}
    with Server(certified(tmp_path / "ca.pem", x509.DNSName("site.test"))) as secure:
        network.open_ports.add(secure.port)
        assert fetch(f"https://site.test:{secure.port}", ca_file="ca.pem")["text"]
        with pytest.raises(ToolError, match="Hostname mismatch"):
            fetch(f"https://other.test:{secure.port}", ca_file="ca.pem")


def test_size_is_capped_after_decompression(fetch, site):
    headers = {"Content-Encoding": "gzip", "Content-Type": "text/plain"}
    site.answer = Says(gzip.compress("é".encode() * 2_000_000), headers=headers)
    page = fetch(site.url, page_bytes=10_001)
    assert (page["truncated"], page["text"]) == (True, "é" * 5000)


def test_no_failure_of_a_site_counts_against_the_tool(fetch, site):
    for site.answer, fault in [
        (Says(status=404), "answered 404 Not Found"),
        (Says(status=503), "answered 503"),
        (Says(b"%PDF", headers={"Content-Type": "application/pdf"}), "type is application/pdf"),
        (Raw(), "did not answer"),
    ]:
        with pytest.raises(ToolError, match=fault):
            fetch(site.url)
    with pytest.raises(ToolError, match="could not be reached"):
        fetch("http://site.test:9")


def test_a_page_that_drips_is_given_up(fetch, site):
    for start in (b"HTTP/1.1 200 OK\r\nX: ", b"HTTP/1.1 200 OK\r\n\r\n"):
        site.answer = Raw(start, drip=b"x")
        with pytest.raises(ToolError, match=r"time ran out|took too long"):
            fetch(site.url, timeout_seconds=0.3)


def test_the_charset_is_found_as_a_browser_finds_it(fetch, site):
    for text, content, charset in [
        ("€ café", "€ café".encode("cp1252"), "ISO-8859-1"),
        ("€ café", "€ café".encode("cp1252"), ""),
        ("€ café", "€ café".encode(), "nonsense"),
        ("€ café", "€ café".encode("utf-8-sig"), "latin1"),
        ("€ café", "€ café".encode("utf-16"), ""),
        ("日本①", '<meta charset="Shift_JIS">日本①'.encode("cp932"), ""),
        ("Жук", '<meta charset="utf-8">Жук'.encode("cp1251"), "windows-1251"),
        ("Жук", '<meta content="text/html; charset=koi8-r">Жук'.encode("koi8-r"), ""),
        ("\\x41", b"\\x41", "unicode_escape"),
    ]:
        kind = f"text/html; charset={charset}" if charset else "text/html"
        site.answer = Says(content, headers={"Content-Type": kind})
        assert fetch(site.url)["text"] == text


def test_a_fetched_page_marks_its_session_untrusted(configure, call, site):
    configure('[fetch]\nallow_networks = ["127.0.0.1/32"]')
    turn = call("fetch_page", url=site.url)
    assert (turn.status, turn.items.get().is_untrusted) == ("completed", True)


def test_an_empty_table_turns_it_on_for_the_public_web_only(configure, call, site):
    configure("[fetch]")
    turn = call("fetch_page", url=site.url)
    assert "not public" in turn.items.get().error
    assert not site.seen


def test_five_redirects_and_a_page_that_just_fits_are_within_the_limits(fetch, site):
    page = Says(b"x" * 1000, headers={"Content-Type": "text/plain"})
    site.answer = lambda seen: moved(seen.target[:-1]) if seen.target != "/" else page
    fetched = fetch(f"{site.url}/12345", page_bytes=1000)
    assert (fetched["truncated"], fetched["text"]) == (False, "x" * 1000)
    with pytest.raises(ToolError, match="more than 5 times"):
        fetch(f"{site.url}/123456")
