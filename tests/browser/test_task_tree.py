import pytest
from playwright.sync_api import expect

from tests.browser.access import barriers

pytestmark = [pytest.mark.browser, pytest.mark.processes, pytest.mark.slow]

TOOLKIT = """
from agentops.sdk import Run, Task, playbook, tool


@tool(summary="Pay {payee}")
def pay(payee: str) -> None: ...


@playbook
def settle(run: Run, payee: str) -> None:
    run.call(pay, payee=payee)


@playbook
def region(run: Run) -> None:
    run.tasks([Task(settle, input={"payee": each}) for each in ("Acme", "Birch")])


@playbook
def month_end(run: Run) -> None:
    run.task(region)
"""


@pytest.fixture
def home(home):
    (home / "toolkits/month_end.py").write_text(TOOLKIT)
    return home


def test_a_parents_tree_follows_an_approval_given_in_the_inbox(stack, log_in):
    """The tasks are two levels down, so the first approval adds no event to the page's own turn."""
    turn = stack.sam.submit("month_end")
    sam = log_in("sam", f"/admin/turns/{turn}/")
    states = sam.locator("#tasks .state")
    expect(states).to_have_text(["Waiting", "Awaiting approval", "Awaiting approval"])
    expect(sam.locator("#connection")).to_have_text("Live")

    rita = log_in("rita", "/admin/inbox/")
    rita.get_by_role("link", name="Pay Acme").click()
    rita.get_by_role("button", name="Approve").click()

    expect(states).to_have_text(["Waiting", "Completed", "Awaiting approval"])
    expect(sam.locator("#effects")).to_contain_text("Pay Acme")
    expect(sam.locator("#wait")).not_to_contain_text("Acme")
    assert barriers(sam) == []
