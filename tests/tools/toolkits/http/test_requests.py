"""What is sent, and what is never sent or shown."""

import base64
import html
import json
from decimal import Decimal
from ipaddress import ip_address
from urllib.parse import quote

import pytest
from cryptography import x509

from tests.tools.toolkits.http.calling import invoke
from tests.tools.toolkits.http.server import Raw, Says, Server, certified
from tools.base.errors import Invalid
from tools.declaration.errors import Retryable, ToolError
from tools.toolkits.http.service import Unanswered

pytestmark = pytest.mark.once

TOKEN = 'tok/3n+"<sesame>&='
ESCAPES = [
    *("..", ".", "%2e%2e", ".%2E", "%252e%252e", "..;x", ".. ", "a%2fb", "a%252Fb", "a\\b"),
    *("a%5cb", "a?b", "a#b", "a%3fb", "a\r\nb", "a%00", "%c0%ae%c0%ae", "\uff0e\uff0e", "a\uff0fb"),
]


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", TOKEN)


def test_without_methods_a_service_is_only_read(shop, server):
    [get] = shop().values()
    assert (get.name, get.mode, get.flows) == ("shop__get", "safe_readonly", {"private"})
    result = invoke(get, path="orders/é 1%20%/", query={"a": ["x&y", 2], "b": True, "c": 1e-7})
    assert result == {"status": 200, "body": {"ok": True}}
    [seen] = server.seen
    assert seen.target == "/api/orders/%C3%A9%201%20%25/?a=x%26y&a=2&b=true&c=0.0000001"
    assert "Idempotency-Key" not in seen.headers


def test_a_write_takes_only_the_listed_methods_and_carries_its_key(shop, server):
    send = shop(methods=["post"])["send"]
    assert (send.mode, send.flows, send.idempotent) == ("mutating", {"external"}, False)
    with pytest.raises(Invalid, match="method"):
        invoke(send, method="DELETE", path="/orders/1")
    invoke(send, method="POST", path="/pay", body={"id": 2**70, "a": 19.99, "b": Decimal("1.10")})
    [seen] = server.seen
    assert seen.body == b'{"a":19.99,"b":"1.10","id":1180591620717411303424}'
    assert seen.headers["Idempotency-Key"] == "key-1"
    assert seen.headers["Content-Type"] == "application/json"


def test_an_answer_keeps_its_digits_and_its_links(shop, server):
    headers = {"Content-Type": "application/problem+json", "Link": "</2>; rel=next"}
    server.answer = Says(b'\xef\xbb\xbf{"n": 0.12345678901234567891}', headers=headers)
    result = invoke(shop()["get"], path="/")
    assert result["body"] == {"n": Decimal("0.12345678901234567891")}
    assert result["headers"] == {"link": "</2>; rel=next"}


def test_no_path_leaves_the_base_url(shop, server):
    get = shop()["get"]
    whole = [f"{server.url}/x", f"//127.0.0.1:{server.port}/x", "/a//b", "/" + "a" * 2000]
    for path in [*whole, *(f"/orders/{each}/x" for each in ESCAPES)]:
        with pytest.raises(Invalid, match=r"^path: "):
            get.parameters.normalize({"path": path})
    invoke(get, path="@127.0.0.1:9/a..b/.well-known")
    assert [each.target for each in server.seen] == ["/api/@127.0.0.1:9/a..b/.well-known"]


def test_no_parameter_leaves_its_operation(shop, server):
    get = shop(openapi="shop.yaml", operations=["getOrder"])["getOrder"]
    for value in [*ESCAPES, "", "1/refunds", server.url]:
        with pytest.raises(Invalid, match=r"^order_id: "):
            get.parameters.normalize({"order_id": value})
    for value in ("export", "EXPORT", "%65xport"):
        with pytest.raises(Invalid, match="another operation, /orders/export"):
            get.parameters.normalize({"order_id": value})
    invoke(get, order_id="a b;c%41")
    assert [each.target for each in server.seen] == ["/api/orders/a%20b%3Bc%2541"]


def test_the_credential_is_sent_as_the_settings_say(shop, server):
    basic = base64.b64encode(f"ann:{TOKEN}".encode()).decode()
    for keys, header, expected in [
        ({}, "Authorization", f"Bearer {TOKEN}"),
        ({"token_prefix": "Token"}, "Authorization", f"Token {TOKEN}"),
        ({"token_header": "X-Api-Key"}, "X-Api-Key", TOKEN),
        ({"username": "ann"}, "Authorization", f"Basic {basic}"),
    ]:
        server.answer = lambda seen, header=header: Says({"got": seen.headers[header]})
        result = invoke(shop(token_env="SHOP_TOKEN", **keys)["get"], path="/")
        assert server.seen[-1].headers[header] == expected
        assert result["body"]["got"].split()[-1] == "[credential]"


def test_a_token_file_is_read_for_each_call(shop, server, settings, tmp_path):
    settings.HOME = tmp_path
    get = shop(token_file="shop.token")["get"]
    with pytest.raises(ToolError, match=r"no usable token for shop\. Put it in shop\.token"):
        invoke(get, path="/")
    for token in ("first", "second"):
        (tmp_path / "shop.token").write_text(f"{token}\n")
        invoke(get, path="/")
    sent = [each.headers["Authorization"] for each in server.seen]
    assert sent == ["Bearer first", "Bearer second"]


def test_an_echoed_credential_is_hidden_however_it_is_spelt(shop, server):
    get = shop(token_env="SHOP_TOKEN")["get"]
    as_json = {"Content-Type": "application/json"}
    in_escapes = '"' + "".join(f"\\u{ord(each):04x}" for each in TOKEN) + '"'
    for server.answer in [
        Says({TOKEN: [TOKEN]}),
        Says(in_escapes.encode(), headers=as_json),
        Says(html.escape(TOKEN).encode(), 500),
        Says(TOKEN.encode("utf-16"), 401),
        Says(json.dumps(TOKEN).replace("/", "\\/").encode(), 400),
        Says(b"x" * 1485 + TOKEN.encode(), 400),
        Says(status=302, headers={"Location": f"/login?token={quote(TOKEN, safe='')}"}),
        Raw(f"{TOKEN}\r\n\r\n".encode()),
    ]:
        try:
            shown = str(invoke(get, path="/"))
        except (ToolError, Retryable, Unanswered) as error:
            shown = str(error)
        assert "[credential]" in shown
        assert "sesame" not in shown


def test_no_redirect_is_followed_and_no_cookie_or_proxy_is_used(shop, server, monkeypatch):
    get = shop(token_env="SHOP_TOKEN")["get"]
    with Server() as other:
        for variable in ("http_proxy", "all_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(variable, other.url)
        for variable in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(variable, raising=False)
        server.answer = Says(status=307, headers={"Location": other.url, "Set-Cookie": "a=1"})
        for _ in range(2):
            with pytest.raises(ToolError, match="no redirect is followed"):
                invoke(get, path="/")
    assert (other.seen, [each.headers["Cookie"] for each in server.seen]) == ([], [None, None])


def test_a_certificate_must_be_trusted(shop, tmp_path):
    with Server(certified(tmp_path / "ca.pem", x509.IPAddress(ip_address("127.0.0.1")))) as secure:
        url = f"https://127.0.0.1:{secure.port}"
        with pytest.raises(Retryable, match="CERTIFICATE_VERIFY_FAILED"):
            invoke(shop(base_url=url, methods=["POST"])["send"], method="POST", path="/")
        assert not secure.seen
        assert invoke(shop(base_url=url, ca_file="ca.pem")["get"], path="/")["status"] == 200


def test_an_answer_that_is_not_utf_8_keeps_its_letters(shop, server):
    xml = '<?xml version="1.0" encoding="ISO-8859-2"?><city>Łódź</city>'
    for text, charset, kind in [("Name;Café", "cp1252", "csv"), (xml, "iso-8859-2", "xml")]:
        server.answer = Says(text.encode(charset), headers={"Content-Type": f"text/{kind}"})
        assert invoke(shop()["get"], path="/")["body"] == text
