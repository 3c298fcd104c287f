"""A turn that waits in one of the four ways."""

from toolkits.stopwatch import write

from agentops.sdk import Run, playbook

WEEK = 7 * 86400


@playbook
def wait(run: Run, way: int) -> None:
    [
        lambda: run.call(write),
        lambda: run.sleep(WEEK),
        lambda: run.ask("Go on?", bool),
        lambda: run.wait_for("go"),
    ][way]()
