import os

import pytest


def skip_for_lack_of(program):
    """A visible skip on a developer's machine, and a failure in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed.")
