import tempfile
from pathlib import Path

from django.test import override_settings

from tests.agentops.console.pages import request_path, visit
from tests.support.git import make_remote, make_repository, write_files
from tools.workspaces.settings import WorkspaceSettings
from turns.coding.git.tools import TOOLS
from turns.planners.playbook.run import Run

PRICES = "def total(lines):\n    return sum(line.price for line in lines)\n"
BEFORE = {
    "shop/prices.py": f"{PRICES}\n\ndef vat(amount):\n    return amount * 0.2\n",
    "shop/old_name.py": "RATES = {}\n" * 8,
    "pyproject.toml": '[project]\ndependencies = ["django"]\n',
    "release.sh": "echo release\n",
}
AFTER = {
    "shop/prices.py": BEFORE["shop/prices.py"].replace("line.price", "line.price * line.quantity"),
    "pyproject.toml": '[project]\ndependencies = ["django", "py-moneyed"]\n',
    "docs/a/very/long/path/that/goes/on/and/on/until/it/wraps/מחירים.md": "שלום\u202e\r\nend",
    "logo.png": b"\x89PNG\0",
}


def pages(engine, cast):
    with tempfile.TemporaryDirectory() as name:
        repo = make_repository(Path(name) / "shop", BEFORE)
        make_remote(Path(name) / "shop.git", repo)
        (var := Path(name) / "var").mkdir()
        tables = {"shop": WorkspaceSettings(agents=["*"], folder=str(repo))}
        with override_settings(WORKSPACES=tables, VAR=var):
            yield from _requests(engine, cast, repo)


def _requests(engine, cast, repo):
    def change():
        write_files(repo, AFTER)
        (repo / "shop/old_name.py").rename(repo / "shop/rates.py")
        (repo / "release.sh").chmod(0o755)

    def mend_prices(run: Run) -> None:
        run.call("git_start", commit=True, pull_request=False)
        run.step(change)
        run.call("git_accept_dependencies", preapproved=False)
        commit = {"message": "Count each line's quantity", "branch": "fix-totals"}
        run.call("git_commit", digest=run.call("git_diff")["digest"], **commit)
        run.call("git_push", **commit)

    engine.install(*TOOLS)
    turn = engine.play(mend_prices)
    assert engine.pending(turn), turn.error
    yield "diff-dependencies", visit(cast.rita, request_path(engine.request(turn)))
    engine.approve(turn)
    yield "diff-push", visit(cast.rita, request_path(engine.request(turn)))
    many = {f"generated/part_{number}.py": "x = 1\n" for number in range(3)}
    write_files(repo, many | {"uv.lock": "a line\n" * 40 + "x" * 900_000})
    engine.approve(turn)
    yield "diff-stale", visit(cast.rita, request_path(engine.request(turn)))
