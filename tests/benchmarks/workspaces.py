"""What confinement adds to a command, and a workspace's grep beside the system's own."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS, FILES, TARGET_MS, TARGET_RATIO = 100, 10_000, 30, 2
PATTERN = "needle_[0-9]+"


def run(folder: Path) -> None:
    """In a process of its own, whose settings are those of a scratch home."""
    (home := folder / "workspaces" / "home").mkdir(parents=True)
    env = os.environ | {"AGENTOPS_HOME": str(home), "DJANGO_SETTINGS_MODULE": "agentops.settings"}
    command = [sys.executable, "-m", "tests.benchmarks.workspaces", str(home.parent)]
    subprocess.run(command, env=env, check=True)


def measure(folder: Path) -> None:
    from tools.workspaces.local.connector import LocalConnector
    from tools.workspaces.settings import WorkspaceSettings

    root = folder / "project"
    _fill(root)
    connector = LocalConnector(WorkspaceSettings(folder=str(root), deny=[".env", "config"]))
    workspace = connector.attach(connector.create("benchmark"))

    def confined():
        assert workspace.exec("true").exit_code == 0

    def bare():
        subprocess.run(["/bin/sh", "-c", "true"], capture_output=True, check=True)

    ours, system = _in_turns(confined, bare, ROUNDS)
    print(
        f"Confinement adds {ours - system:.0f} ms to a command  target {TARGET_MS}: "
        f"{_verdict(ours - system < TARGET_MS)}  ({ours:.1f} ms against {system:.1f}, medians of "
        f"{ROUNDS})"
    )

    def our_grep():
        assert len(workspace.grep(PATTERN).items) == FILES // 100

    def system_grep():
        command = ["grep", "-rnIE", PATTERN, "."]
        found = subprocess.run(command, cwd=root, capture_output=True, check=True)
        assert found.stdout.count(b"\n") == FILES // 100

    ours, system = _in_turns(our_grep, system_grep, ROUNDS // 5)
    print(
        f"Grep over {FILES:,} files takes {ours / system:.2f} times the system's  target "
        f"{TARGET_RATIO}: {_verdict(ours < TARGET_RATIO * system)}  ({ours:.0f} ms against "
        f"{system:.0f}, medians of {ROUNDS // 5})"
    )


def _fill(root):
    chance = random.Random(1)
    for number in range(FILES):
        path = root / f"package{number % 20}/part{number % 200}/file{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = [f"value_{chance.getrandbits(48)} = compute({line})" for line in range(60)]
        path.write_text("\n".join([*lines, f"needle_{number}" * (number % 100 == 0)]))


def _in_turns(first, second, rounds):
    """Medians in milliseconds. Taking turns gives both the same load."""
    times = {first: [], second: []}
    for _ in range(rounds + 1):
        for action, taken in times.items():
            began = time.perf_counter()
            action()
            taken.append((time.perf_counter() - began) * 1000)
    return [statistics.median(taken[1:]) for taken in times.values()]


def _verdict(is_met):
    return "met" if is_met else "MISSED"


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory(prefix="agentops-bench-") as scratch:
            run(Path(scratch))
