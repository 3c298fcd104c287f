"""examples/payments, played as its README says."""

import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from agentops.testing import wait_until
from agentops.testing.client import Client

pytestmark = [pytest.mark.once, pytest.mark.processes]

EXAMPLE = Path(__file__).parents[2] / "examples" / "payments"
OLD, NEW = "IE00 TEST 0000 0000 0005 88", "IE00 TEST 0000 0000 0009 99"
ADD_PEOPLE = """
from approvals.people.accounts import create_user
from approvals.people.tokens import PERSONAL_SCOPES, issue_token
for name, role in [("fay", "reviewer"), ("finn", "reviewer"), ("audrey", "auditor")]:
    user = create_user(name, password=None, roles=[role], groups=["finance"])
    print(issue_token(user, name="Test", scopes=PERSONAL_SCOPES))
"""


@pytest.fixture
def home(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "payments", ignore=shutil.ignore_patterns("var"))


@pytest.fixture
def bank(home):
    command = [sys.executable, home / "bank.py", "--port=0", "--lose-answers"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        address = process.stdout.readline().split()[-1].removesuffix("/transfers")
        with httpx.Client(base_url=address, trust_env=False) as client:
            yield client
        process.kill()


def ledger(bank):
    return {each["reference"]: each for each in bank.get("/transfers").json()}


def with_files(stack, person, method, path, **more):
    headers = {"Authorization": f"Bearer {person.token}"}
    address = f"{stack.url}/api/v1/{path}"
    answer = httpx.request(method, address, headers=headers, trust_env=False, timeout=60, **more)
    return answer.raise_for_status()


def test_the_bank_acts_once_for_a_key(bank):
    order, key = {"amount": "5.00", "reference": "A"}, {"Idempotency-Key": "1"}
    with pytest.raises(httpx.RemoteProtocolError):
        bank.post("/transfers", json=order, headers=key)
    assert bank.post("/transfers", json=order, headers=key).json()["id"] == "T-0001"
    assert bank.post("/transfers", json=order | {"amount": "6"}, headers=key).status_code == 422
    assert len(bank.get("/transfers").json()) == 1


def test_a_run_is_paid_once_to_the_approved_accounts_and_can_be_audited(stack, home, bank):
    with (home / "agentops.toml").open("a") as file:
        file.write("\n" + (EXAMPLE / "agentops.toml").read_text())
    stack.environment["BANK_URL"] = str(bank.base_url)
    tokens = stack.run("shell", "--no-imports", "--command", ADD_PEOPLE).stdout.split()
    fay, finn, audrey = (Client(stack.port, token) for token in tokens)
    sam, rita = stack.sam, stack.rita
    stack.start_worker()
    stack.start_web()

    sheet = {"file": ("run.csv", (home / "payment-run.csv").read_bytes())}
    draft = with_files(stack, sam, "POST", "batches/new/vendor_payment", files=sheet).json()
    batch = f"batches/{draft['id']}"
    preview = sam.post(f"{batch}/preview", answers={"E.amount.currency": "yes"})
    sam.post(f"{batch}/start", seen_digest=preview["digest"], errors="skip")

    def waiting(person, count):
        found = person.get("approvals?status=pending")["results"]
        return len(found) == count and {each["arguments"]["amount"]: each for each in found}

    large = wait_until(lambda: waiting(fay, 4), "the requests")["12400.00"]
    for request in waiting(rita, 3).values():
        rita.approve(request)
    wait_until(lambda: len(ledger(bank)) == 3, "the small payments")

    fay.approve(large)  # Her vote wakes the turn, which reads the facts again.
    wait_until(lambda: sam.events(large["turn"])[-1]["type"] == "turn_paused", "it to wait again")
    vendors = home / "vendors.csv"
    vendors.write_bytes(vendors.read_bytes().replace(OLD.encode(), NEW.encode()))
    finn.approve(large)
    again = wait_until(lambda: waiting(fay, 1), "the new request")["12400.00"]
    assert (large["facts"]["iban"], again["facts"]["iban"], len(ledger(bank))) == (OLD, NEW, 3)
    fay.approve(again)
    finn.approve(again)

    ended = ["done", "done", "done", "done", "invalid", "failed"]
    wait_until(
        lambda: [each["status"] for each in sam.get(f"{batch}/rows")["results"]] == ended, "the end"
    )
    assert len(bank.get("/transfers").json()) == 4
    assert {reference: each["amount"] for reference, each in ledger(bank).items()} == {
        "00417/RE-2026-0912": "1234.50",
        "00588/QH-77120": "12400.00",
        "01020/000731": "86.40",
        "01344/ND-5521": "5000.00",
    }
    assert ledger(bank)["00588/QH-77120"]["iban"] == NEW
    repeat = sam.submit("vendor_payment", vendor="01020", invoice="000731", amount="86.40")
    assert stack.wait_for_status(sam, repeat, "completed")["output_text"].startswith("Not paid")

    [found] = audrey.get("audit?target=T-0004&type=doubt_resolved")["results"]
    why = audrey.get(f"items/{found['item']}/why")
    accounts = {each["action_hash"]: each["facts"]["iban"] for each in why["requests"]}
    seen = [(each["reviewer"], accounts[each["seen_hash"]]) for each in why["decisions"]]
    assert seen == [("fay", OLD), ("finn", OLD), ("fay", NEW), ("finn", NEW)]

    bundle, [key] = home / "bundle.jsonl", audrey.get("audit/keys")["keys"]
    signed = with_files(stack, audrey, "GET", f"turns/{found['chain']}/bundle").content
    bundle.write_bytes(signed)
    assert "Intact" in stack.run("verify", str(bundle), "--public-key", key).stdout
    bundle.write_bytes(signed.replace(NEW.encode(), OLD.encode()))
    line = signed[: signed.index(NEW.encode())].count(b"\n") + 1
    refused = stack.run("verify", str(bundle), "--public-key", key, check=False)
    assert f"line {line}: It was changed" in refused.stderr
