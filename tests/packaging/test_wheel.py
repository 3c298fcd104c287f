import re
import subprocess
import zipfile
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from agentops.testing import Stack
from tests.agentops.demo.running import RunningDemo
from tests.packaging.installing import PROJECT, build_wheel, install

pytestmark = [pytest.mark.processes, pytest.mark.once]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="module")
def program(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("installed"))


def logged_in(demo, role):
    """A function that fetches a path as that person. It raises unless the answer is a success."""
    opener = build_opener(HTTPCookieProcessor(CookieJar()), ProxyHandler({}))

    def fetch(path, **form):
        with opener.open(demo.url + path, urlencode(form).encode() or None, 60) as response:
            return response.read().decode(errors="replace")

    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', fetch("/admin/login/"))[1]
    username, password = demo.logins[role]
    fetch(
        "/admin/login/?next=/admin/",
        csrfmiddlewaretoken=token,
        username=username,
        password=password,
    )
    return fetch


def test_the_wheel_has_every_template_and_static_file_and_no_tests(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    assets = [*(PROJECT / "templates").rglob("*.*"), *(PROJECT / "static").rglob("*.*")]

    assert {f"agentops/{each.relative_to(PROJECT)}" for each in assets} - names == set()
    tops = {name.partition("/")[0] for name in names if ".dist-info/" not in name}
    assert tops == {"agentops", "approvals", "tools", "turns"}


def test_the_installed_demo_refunds_an_order_and_serves_its_pages(program, tmp_path):
    with RunningDemo(tmp_path, program=[program]) as demo:
        staff, reviewer = demo.add_client("sue", "staff"), demo.add_client("ravi", "reviewer")
        wait_for_status = Stack(demo.home).wait_for_status
        turn = staff.submit("refund", order_id="1042", amount="240.00")
        wait_for_status(staff, turn, "awaiting_approval")
        request = reviewer.approve(reviewer.pending(turn)[0])
        turn_url = wait_for_status(staff, turn, "completed")["url"]

        fetch = logged_in(demo, "operator")
        pages = {
            "Try it in five minutes": fetch("/admin/"),
            "Refunded 240.00 to Visa ending 4242": fetch(turn_url),
            "Refund 240.00 on order 1042": fetch(request["url"]),
            "R-0001": fetch("/admin/demo/orders/"),
        }
        assert [words for words, page in pages.items() if words not in page] == []
        assets = set(re.findall(r'"(/static/[^"]+)"', "".join(pages.values())))
        assert "/static/demo/demo.css" in assets
        assert all(map(fetch, assets))
    assert "Traceback" not in demo.printed


def test_the_installed_init_writes_the_starter_home_and_no_bytecode(program, tmp_path):
    subprocess.run([program, "init", "home"], cwd=tmp_path, check=True, capture_output=True)
    written = sorted(each.name for each in (tmp_path / "home").rglob("*") if each.is_file())
    expected = [".gitignore", "agentops.toml", "assistant.md", "notices.py", "test_notices.py"]
    assert written == expected
