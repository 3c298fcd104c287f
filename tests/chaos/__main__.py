import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from tests.chaos.running import Plan, run
from tests.support.postgres import find_programs


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos")
    for name in ("turns", "kills", "freezes", "restarts", "seed"):
        parser.add_argument(f"--{name}", type=int, default=getattr(Plan, name))
    parser.add_argument("--sabotage", choices=["fence", "intent"], default="")
    plan = Plan(**vars(parser.parse_args()))
    if not find_programs():
        sys.exit("The chaos run needs PostgreSQL's initdb.")
    folder = Path(tempfile.mkdtemp(prefix="agentops-chaos-"))
    print(f"{plan}\nThe processes log to {folder}/home/stack.log", flush=True)

    report = run(plan, folder)
    show("Faults", report.faults)
    show("Turns", report.statuses)
    show("Unknown attempts, followed by", report.doubts_settled)
    show(f"Audit of {report.effects} effects", {k: len(v) for k, v in report.broken.items()})
    if report.failures:
        examples = {promise: list(report.broken[promise])[:3] for promise in report.failures}
        sys.exit(f"FAILED: {examples}")
    shutil.rmtree(folder)
    print("Passed.")


def show(title, counts):
    print(title, *(f"{count:6}  {name}" for name, count in counts.items()), sep="\n")


if __name__ == "__main__":
    main()
