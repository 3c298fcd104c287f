import gc

from tests.support.browser import *  # noqa: F403
from tests.support.databases import *  # noqa: F403
from tests.support.engine import *  # noqa: F403
from tests.support.people import *  # noqa: F403
from tests.support.processes import *  # noqa: F403


def pytest_collection_finish():
    """Or each collection walks Django, the SDKs and every test again."""
    gc.freeze()
    gc.set_threshold(20_000)
