import os
import platform
import statistics
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import batches, documents, long_session, mcp_calls, pages, workspaces
from tests.benchmarks.latency import measure_latency
from tests.benchmarks.memory import REFUNDS, measure_memory
from tests.benchmarks.rules import RULES, measure_rules
from tests.benchmarks.verifying import measure_verifying, report_verifying
from tests.benchmarks.waiting import FEW, MANY, measure_waiting
from tests.support.postgres import find_programs

ROUNDS = 100
TARGET_MS = 150
TARGET_MB = 500


def main():
    if sys.platform != "linux" or not find_programs():
        sys.exit("The benchmark needs Linux, which reports PSS, and PostgreSQL's initdb.")
    print(
        f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, "
        f"load {os.getloadavg()[0]:.1f} at the start. This takes about half an hour.",
        flush=True,
    )
    with tempfile.TemporaryDirectory(prefix="agentops-bench-") as folder:
        submit, approval = measure_latency(Path(folder), ROUNDS)
        report_latency("Submit to first step", submit)
        report_latency("Approval to tool start", approval)
        fresh, used = measure_memory(Path(folder))
        report_memory("Idle demo, just started", fresh)
        report_memory(f"Idle demo, after {REFUNDS} refunds", used)
        none, many = measure_rules(Path(folder))
        print(f"The gate's rule check: {none:.2f} ms with none, {many:.2f} ms with {RULES} rules")
        for how, by_copying in [("really run", False), ("copied", True)]:
            print(f"Idle workers, with {FEW} and then {MANY:,} turns waiting, {how}")
            report_waiting(*measure_waiting(Path(folder), by_copying=by_copying))
        report_verifying(*measure_verifying(Path(folder)))
        pages.run(Path(folder))
        batches.run(Path(folder))
        long_session.run(Path(folder))
        documents.run(Path(folder))
        mcp_calls.run(Path(folder))
        workspaces.run(Path(folder))


def report_waiting(few, many):
    for name, before in vars(few).items():
        after = getattr(many, name)
        print(f"  {name:28}{before:6.1f} {after:6.1f}  {after / before:.2f}x")


def report_latency(name, samples):
    median, p95 = statistics.median(samples), statistics.quantiles(samples, n=20)[-1]
    detail = f"median of {len(samples)}; p95 {p95:.0f}, worst {max(samples):.0f}"
    report(name, median, TARGET_MS, "ms", detail)


def report_memory(name, sizes):
    report(name, sum(sizes), TARGET_MB, "MB", f"PSS of {len(sizes)} processes")


def report(name, figure, target, unit, detail):
    verdict = "met" if figure < target else "MISSED"
    print(f"{name:30}{figure:4.0f} {unit}  target {target}: {verdict}  ({detail})", flush=True)


if __name__ == "__main__":
    main()
