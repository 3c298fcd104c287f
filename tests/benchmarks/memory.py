"""What the demo holds while nobody uses it."""

import time

from agentops.testing import Stack
from tests.agentops.commands.family import family_of
from tests.agentops.demo.running import RunningDemo

REFUNDS = 12
SETTLE_SECONDS = 10


def measure_memory(folder):
    """Each process's PSS in megabytes: once started, and again after some work."""
    with RunningDemo(folder) as demo:
        fresh = _settled(demo)
        staff, reviewer = demo.add_client("sue", "staff"), demo.add_client("ravi", "reviewer")
        wait_for_status = Stack(demo.home).wait_for_status
        for _ in range(REFUNDS):
            turn = staff.submit("refund", order_id="1042", amount="1.00")
            wait_for_status(staff, turn, "awaiting_approval")
            reviewer.approve(reviewer.pending(turn)[0])
            wait_for_status(staff, turn, "completed")
        return fresh, _settled(demo)


def _settled(demo):
    time.sleep(SETTLE_SECONDS)
    return [each.memory_full_info().pss / 1e6 for each in family_of(demo.process)]
