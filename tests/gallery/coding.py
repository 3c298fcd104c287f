import tempfile
from pathlib import Path

from django.conf import settings
from django.test import override_settings

from agentops.home.config import read_config
from agentops.home.loading import load_home
from agentops.testing import call
from tests.agentops.console.pages import turn_path, visit
from tests.support.configuring import add_settings
from tests.turns.coding.cart import CHECK, TABLE, TASK, edit, make_cart

BRIEF = """## Cause

`total` skips the **first** price, so every cart is too cheap.

## Plan

1. Sum all of `prices` in `cart.py`.
2. Run `test_cart.py`. הבדיקה נכשלת כעת.
"""
LONG = "docs/" + "a-rather-long-folder-name/" * 4 + "הערות.md"


def pages(engine, cast):
    with tempfile.TemporaryDirectory() as scratch:
        add_settings(settings.HOME, TABLE.format(folder=make_cart(Path(scratch, "cart"))))
        tables = read_config(settings.HOME).workspaces
        (var := Path(scratch, "var")).mkdir()
        with override_settings(WORKSPACES=tables, VAR=var):
            load_home()
            yield from _pages(engine, cast)


def _pages(engine, cast):
    yield "coding-form", visit(cast.sam, "/admin/new/coding/")
    notes = call("workspace_write", {"path": LONG, "content": "Prices\n"})
    upgrade = edit("==1", "==2", "requirements.txt")
    cast.model.script(BRIEF, [notes, upgrade], "Done.")
    checks = [CHECK, f"test -f {LONG} && echo 'the notes are there, as they should be'"]
    turn = engine.run("coding", task=TASK, checks=checks, max_iterations=1)
    yield "coding-waiting", visit(cast.sam, turn_path(turn))
    engine.approve(turn)
    yield "coding-failed", visit(cast.sam, turn_path(turn))
    cast.model.script(BRIEF, edit(), "It now adds every price.")
    yield (
        "coding-passed",
        visit(cast.sam, turn_path(engine.run("coding", task=TASK, checks=[CHECK]))),
    )
