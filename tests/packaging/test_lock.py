import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.packaging.installing import PROJECT, needed_by

pytestmark = pytest.mark.once

LINES = (PROJECT / "requirements.lock").read_text().splitlines()


def pins():
    every = (Requirement(line) for line in LINES if not line.startswith("#"))
    return {
        canonicalize_name(each.name): str(each.specifier).removeprefix("==")
        for each in every
        if not each.marker or each.marker.evaluate()
    }


def test_the_lock_names_no_registry():
    assert [line for line in LINES if "://" in line or line.startswith("-")] == []


def test_the_lock_pins_all_that_the_project_needs():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    pinned = pins()
    for wanted in (Requirement(line) for group in groups for line in group):
        version = pinned.get(canonicalize_name(wanted.name))
        assert version, f"{wanted.name} has no pin. Run `make lock`."
        assert version in wanted.specifier, f"{wanted} is pinned at {version}. Run `make lock`."
        indirect = needed_by(metadata.distribution(wanted.name), wanted.extras)
        assert {canonicalize_name(each.name) for each in indirect} <= set(pinned)
