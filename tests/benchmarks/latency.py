"""From just before a client's request to the first line of the tool that it sets going."""

import random
import shutil
import time
from pathlib import Path

from agentops.testing import Stack, clock
from tests.support.postgres import Postgres

HOME = Path(__file__).parent / "home"
WARM_UP = 10


def measure_latency(folder, rounds):
    """Milliseconds for each round: submit to first step, and approval to tool start."""
    home = shutil.copytree(HOME, folder / "latency")
    with Postgres(durable=True) as postgres:
        url = postgres.url(postgres.create_database())
        with Stack(home, {"DATABASE_URL": url}) as stack:
            del stack.environment[clock.VARIABLE]
            stack.run("migrate")
            staff, reviewer = stack.add_user("sam", "staff"), stack.add_user("rita", "reviewer")
            stack.start_worker()
            stack.start_web()
            samples = [_round(stack, staff, reviewer) for _ in range(WARM_UP + rounds)]
    return zip(*samples[WARM_UP:], strict=True)


def _round(stack, staff, reviewer):
    submitted = time.time()
    turn = staff.submit("job")
    _stand_back()
    stack.wait_for_status(staff, turn, "awaiting_approval")
    [request] = reviewer.pending(turn)

    approved = time.time()
    reviewer.approve(request)
    _stand_back()
    read, write = stack.wait_for_status(staff, turn, "completed")["items"]
    return (read["result"] - submitted) * 1000, (write["result"] - approved) * 1000


def _stand_back():
    """Our polling must not compete with the worker, nor fall into step with any of its timers."""
    time.sleep(random.uniform(0.3, 0.55))
