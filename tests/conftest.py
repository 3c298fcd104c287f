from tests.support.browser import *  # noqa: F403
from tests.support.databases import *  # noqa: F403
from tests.support.engine import *  # noqa: F403
from tests.support.people import *  # noqa: F403
from tests.support.processes import *  # noqa: F403
