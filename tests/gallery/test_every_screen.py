"""Every screen, with realistic and awkward data. GALLERY=FOLDER also saves pictures of them."""

import importlib
import os
import pkgutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.browser.stills import Stills

FOUND = pkgutil.iter_modules([str(Path(__file__).parent)])
ROOMS = [each.name for each in FOUND if not each.name.startswith("test_")]


@pytest.mark.browser
@pytest.mark.timeout(600)
@pytest.mark.parametrize("room", ROOMS)
@pytest.mark.slow
def test_no_screen_has_a_barrier(room, transactional_db, engine, model, clock, ravi, olga, ada):
    people = {"sam": engine.requester, "rita": engine.reviewer, "ravi": ravi, "olga": olga}
    cast = SimpleNamespace(**people, ada=ada, model=model, clock=clock)
    stills = Stills()
    for name, page in importlib.import_module(f"tests.gallery.{room}").pages(engine, cast):
        assert page.status < 500, name
        stills.add(name, page)
    if folder := os.environ.get("GALLERY"):
        Path(folder).mkdir(parents=True, exist_ok=True)
    assert stills.names
    assert stills.inspect(save_in=folder) == {}
