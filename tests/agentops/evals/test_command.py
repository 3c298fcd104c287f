import json
import os
import re
import subprocess
from io import StringIO
from xml.etree import ElementTree

import pytest
from django.core.management import CommandError, call_command

from agentops.home.loading import load_home
from agentops.testing import call
from agentops.testing.stack import COMMAND
from tests.agentops.evals.running import LOOK, edited, evaluated, refund
from tests.support.processes import PROJECT
from tools.base.errors import Conflict
from turns.evals.cases import remove_case, save_case
from turns.models import AgentTurn, AgentVersion
from turns.models.evaluation import EvalCase, EvalRun

SMALL = """\
input: {order_id: 007, amount: 5.00}
expect:
  calls:
    - tool: refund_order
      arguments: {order_id: 007, amount: 5}
  output:
    - equals: Refunded 5.00 to no
record:
  - tool: get_order
    arguments: {order_id: 007}
    result: {customer: no}
  - tool: refund_order
    arguments: {order_id: 007, amount: 5.00}
"""
SECRET_TOOL = '''
from pydantic import SecretStr
from agentops.sdk import Run, playbook, tool

@tool(mode="safe_readonly")
def unlock(pin: SecretStr) -> str:
    """Unlock."""
    return "Open"

@playbook
def door(run: Run, pin: SecretStr) -> str:
    run.uuid()
    return run.call(unlock, pin=pin)
'''


def write(home, name, content):
    path = home / "evals" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    return path


def evaluate(*arguments):
    """The exit code, and what was printed."""
    out = StringIO()
    try:
        call_command("eval", *map(str, arguments), stdout=out, stderr=StringIO())
    except CommandError as error:
        return error.returncode, out.getvalue() + ("" if "--json" in arguments else str(error))
    return 0, out.getvalue()


def test_a_failing_case_fails_the_first_run_and_every_later_one(engine, home, outside):
    path = write(home, "refund/main/small.yaml", SMALL)
    assert evaluate()[0] == 0
    toolkit = home / "toolkits/shop.py"
    toolkit.write_text(toolkit.read_text().replace('f"Refunded ', 'f"Paid back '))
    (first, said), (second, again) = evaluate("refund"), evaluate("refund", "--set", "main")
    assert (first, "(regressed)" in said, second, "(still failing)" in again) == (1, True, 1, True)
    path.rename(path.with_name("fresh.yml"))
    code, printed = evaluate("--json")
    [result] = json.loads(printed)["runs"][0]["results"]
    assert (code, result["case"], result["trend"], outside.refunds) == (1, "fresh", "new", [])


def test_junit_is_well_formed_whatever_the_model_says(engine, home, model, monkeypatch, tmp_path):
    write(home, "support/a/odd.yaml", "message: Hi\nexpect: {output: [{equals: Hello}]}")
    write(home, "support/b/known.yaml", "message: Hi\nexpect: {known_failure: true, max_steps: 0}")
    model.otherwise = lambda request: "<a>&]]>\x00\x1b[2J\uffff\n::error::שלום 😀"
    code, printed = evaluate("--junit", report := tmp_path / "report.xml")
    root = ElementTree.parse(report).getroot()
    assert (code, root.get("tests"), root.get("failures"), "\x1b" in printed) == (
        1,
        "2",
        "1",
        False,
    )
    assert "<a>&]]>" in root.find(".//failure").text
    assert "⟨U+FFFF⟩" in root.find(".//failure").get("message")
    assert root.find("testsuite[@name='support/b']").get("skipped") == "1"
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert evaluate("--junit", report)[0] == 3
    assert ElementTree.parse(report).getroot().get("errors") == "2"


@pytest.mark.slow
def test_bad_options_exit_2_and_run_nothing(engine, home):
    assert evaluate()[0] == 2
    write(home, "refund/main/small.yaml", SMALL)
    for arguments, words in [
        (["refnud", "--set", "main"], "Did you mean 'refund'"),
        (["refund", "--version", 9], "no such version"),
        (["--model", "nowhere/x"], "providers.nowhere"),
        (["--junit", home / "no/folder/report.xml"], "Cannot write"),
    ]:
        code, printed = evaluate(*arguments)
        assert (code, words in printed) == (2, True), printed
    assert not EvalRun.objects.exists()


def test_a_bad_file_names_its_line_and_cause(engine, home):
    for old, new, words in [
        ("  output:", "  outptu:", "line 6: expect.outptu: There is no such key here. Did you"),
        ("expect:", "expcet:", "line 2: expcet: There is no such key here. Did you mean 'expect'"),
        (
            "    - tool: refund_order",
            "    - tool: refund",
            "line 4: expect.calls.tool: There is no",
        ),
        ("amount: 5}", "amount: 5, amount: 6}", "line 5: 'amount' is set twice"),
        ("  output:", "\toutput:", "line 6: This is not valid YAML"),
        ("{order_id: 007}", "{order: 007}", "line 10: record.arguments.order: There is no such"),
        ("amount: 5.00}\nexpect", "amount: -1}\nexpect", "line 1: input.amount: Input should be"),
        ("customer: no", "customer: \x07", "line 11: This is not valid YAML: it holds U+0007"),
        ("input: ", "input:\xa0", "no-break space"),
        (SMALL, "- a list", "line 1: Give keys"),
        (SMALL, "", "line 1: It is empty"),
        (SMALL, "a: &a [*a]", "nested too deeply"),
        (SMALL, '#\na: "\\UFFFFFFFF"', "line 2: This is not valid YAML"),
    ]:
        write(home, "refund/main/small.yaml", SMALL.replace(old, new))
        code, printed = evaluate("--list")
        assert (code, printed.startswith("evals/refund/main/small.yaml")) == (2, True)
        assert words in printed
    write(home, "refund/stray.yaml", SMALL)
    assert "evals/refund/stray.yaml: Move it" in evaluate("--list")[1]


def test_an_exported_case_replays_alike_and_keeps_its_baseline(engine, home, model, olga, ravi):
    odd = "1e5\n  no: \x85 \u202e# 007 \n"
    model.script(call("get_order", {"order_id": odd}), "Hello.", LOOK, refund("500"), "Done.")
    engine.run("support", odd, session="s")
    turn = engine.run("support", "1e5", session="s")
    case = save_case(edited(engine, turn, ravi, order_id="1", amount="40").pk, actor=olga)
    model.script(*[LOOK, refund("500"), "Done."] * 2)
    evaluated(engine, case, olga)
    before = model.requests[-1]
    assert evaluate("--export") == (0, f"Wrote evals/support/main/{case.name}.yaml\n")
    assert "(still failing)" in evaluate()[1]
    sent = [json.dumps(each["messages"], sort_keys=True) for each in (before, model.requests[-1])]
    ids = re.compile(r"toolu_\w+")
    assert ids.sub("", sent[0]) == ids.sub("", sent[1])
    with pytest.raises(Conflict, match="Change or delete that file"):
        remove_case(case.pk, actor=olga)
    (home / f"evals/support/main/{case.name}.yaml").unlink()
    assert "(in the console)" in evaluate("--list")[1]


def test_a_file_holds_no_secret_and_never_brings_back_what_was_erased(engine, home, olga):
    (home / "toolkits/door.py").write_text(SECRET_TOOL)
    load_home()
    turn = engine.run("door", pin="hunter22")
    case = save_case(turn.pk, actor=olga, name="open")
    assert evaluated(engine, case, olga).verdict == "passed"
    evaluate("--export")
    content = (home / "evals/door/main/open.yaml").read_text()
    assert ("hunter22" in content, "sealed:" in content, evaluate()[0]) == (False, False, 0)
    EvalCase.objects.all().delete()
    turn.session.erased_at = turn.ended_at
    turn.session.save()
    assert "was erased" in evaluate()[1]
    assert not EvalCase.objects.exists()


@pytest.mark.slow
def test_an_interrupted_run_is_cancelled(engine, home, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    write(home, "refund/main/small.yaml", SMALL)
    monkeypatch.setattr("agentops.management.commands.eval.work_on", interrupt)
    with pytest.raises(KeyboardInterrupt):
        evaluate()
    assert (EvalRun.objects.get().status, AgentTurn.objects.get().status) == ("cancelled",) * 2


@pytest.mark.once
@pytest.mark.processes
def test_it_runs_in_ci_with_no_database_and_no_worker(home):
    write(home, "refund/main/small.yaml", SMALL)
    write(home, "refund/main/wrong.yaml", SMALL.replace("amount: 5}", "amount: 6}"))
    environment = {**os.environ, "AGENTOPS_HOME": str(home), "PYTHONPATH": str(PROJECT)}
    environment.pop("DATABASE_URL", None)
    command = [*COMMAND, "eval", "refund", "--version", "1", "--json"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    [run] = json.loads(done.stdout)["runs"]
    assert (done.returncode, run["counts"]["passed"], run["counts"]["regressions"]) == (1, 1, 1)


def test_listing_publishes_nothing_and_a_json_file_is_not_passed_over(engine, home):
    write(home, "refund/main/small.yaml", SMALL)
    (home / "agents/support.md").write_text("An untested prompt.")
    assert evaluate("--list") == (0, "refund/main/small  evals/refund/main/small.yaml\n")
    assert not (EvalCase.objects.exists())
    assert not (AgentVersion.objects.filter(number=2).exists())
    write(home, "refund/main/other.json", "{}")
    assert evaluate("--list")[0] == 2
