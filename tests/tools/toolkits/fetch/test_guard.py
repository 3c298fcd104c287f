from ipaddress import ip_address, ip_network

import pytest
from pydantic import ValidationError

from tests.tools.toolkits.http.calling import invoke, valid
from tools.base.errors import Invalid
from tools.declaration.errors import ToolError
from tools.toolkits.fetch.addresses import is_allowed

pytestmark = pytest.mark.once

NOT_PUBLIC = [
    *("0.0.0.0", "0.1.2.3", "10.0.0.1", "100.64.0.1", "127.0.0.1", "168.63.129.16", "169.254.1.1"),
    *("172.31.0.1", "192.0.0.192", "192.0.2.1", "192.88.99.1", "192.168.0.1", "198.18.0.1"),
    *("224.0.0.1", "240.0.0.1", "255.255.255.255", "::", "::1", "::10.0.0.1", "::ffff:10.0.0.1"),
    *("::ffff:100.64.0.1", "::ffff:0:a00:1", "64:ff9b::10.0.0.1", "64:ff9b:1::1", "2001::1"),
    *("2001:db8::1", "2002:a00:1::", "3fff::1", "fc00::1", "fe80::1", "fec0::1", "ff0e::1"),
    "2600::1%eth0",
]
PUBLIC = ["93.184.216.34", "100.128.0.1", "2600::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]


def test_only_public_addresses_are_allowed():
    assert [each for each in NOT_PUBLIC + PUBLIC if is_allowed(ip_address(each))] == PUBLIC


def test_an_allowed_network_opens_only_itself():
    also = [ip_network("10.0.0.0/8")]
    allowed = [each for each in NOT_PUBLIC if is_allowed(ip_address(each), also)]
    assert allowed == ["10.0.0.1", "::ffff:10.0.0.1"]


def test_a_bad_url_is_refused_as_an_argument(fetcher, network):
    tool = fetcher()
    odd = ["2130706433", "0x7f000001", "0x7f.1", "127.1", "0177.0.0.1", "127.0.0.1.", "0", "%31.1"]
    hosts = [f"[{each}]" if ":" in each else each for each in NOT_PUBLIC]
    hosts += [*odd, "\uff11\uff12\uff17.0.0.1", "127\u30020\u30020\u30021", "a..test", "a\\b.test"]
    hosts += ["ann:pw@a.test", "a.test\\@b.test", "a.test:0", "a.test:70000", "a.test:x", "", "[::"]
    others = ["file:///a", "ftp://a.test", "a.test", "//a.test", "http://a.test/\r\nX: 1"]
    for url in [*(f"http://{each}/" for each in hosts), *others, "http://a.test/" + "a" * 4000]:
        with pytest.raises(Invalid, match=r"^url: "):
            valid(tool, {"url": url})
    assert (network.looked_up, network.dialled) == ([], [])


def test_a_name_with_any_private_address_opens_no_socket(fetcher, network):
    tool = fetcher()
    for address in NOT_PUBLIC:
        network.names["a.test"] = [PUBLIC[0], address]
        with pytest.raises(ToolError, match=r"^a\.test leads to an address that is not public\.$"):
            invoke(tool, url="http://a.test/")
    with pytest.raises(ToolError, match=r"b\.test was not found"):
        invoke(tool, url="http://b.test/")
    assert not network.dialled


def test_domains_cover_their_subdomains_and_nothing_alike(fetcher):
    tool = fetcher(domains=["Shop.test", "bücher.test"])
    for host in ("shop.test", "www.SHOP.test.", "xn--bcher-kva.test"):
        valid(tool, {"url": f"https://{host}/"})
    for host in ("myshop.test", "shop.test.other.test", PUBLIC[0]):
        with pytest.raises(Invalid, match="not among the allowed domains"):
            valid(tool, {"url": f"https://{host}/shop.test"})
    for domains in ([], ["*.shop.test"], ["https://shop.test"]):
        with pytest.raises(ValidationError):
            fetcher(domains=domains)


def test_a_reviewer_sees_the_host_as_it_is_sent(fetcher):
    shown = valid(fetcher(), {"url": " https://B\u00fccher.test/a/../b c#top"})
    assert shown == {"url": "https://xn--bcher-kva.test/b%20c"}
