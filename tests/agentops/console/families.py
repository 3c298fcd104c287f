"""Turns with tasks, for the tests and pictures of the pages that show them."""

from agentops.sdk import Run, Task, ToolError, playbook, tool
from turns.planners.playbook.declaration import loaded_playbooks


def refunds(*order_ids):
    refund = loaded_playbooks["refund"]
    return [Task(refund, input={"order_id": each, "amount": 5}) for each in order_ids]


def children(turn):
    return list(turn.children.order_by("created_at"))


def fan_out(engine, *order_ids, at_once=4):
    def month_end(run: Run) -> list:
        return run.tasks(refunds(*order_ids), at_once=at_once)

    return engine.play(month_end)


def nested(engine, *order_ids):
    """A request whose only task has a refund for each order. Return all of them, top first."""

    @playbook
    def region(run: Run) -> list:
        return run.tasks(refunds(*order_ids))

    def country(run: Run) -> list:
        return run.task(region)

    engine.install(region)
    root = engine.play(country)
    [middle] = children(root)
    return root, middle, *children(middle)


def failing(engine, names, broken):
    """Each task mails its name, and then fails while that name is in `broken`."""

    @tool(summary="Greet {name}")
    def greet(name: str) -> None: ...

    @tool(mode="safe_readonly", summary="Check {name}")
    def check(name: str) -> None:
        if name in broken:
            raise ToolError("The register is down.")

    @playbook
    def welcome(run: Run, name: str) -> str:
        run.call(greet, name=name)
        run.call(check, name=name)
        return name

    def intake(run: Run) -> list:
        return run.tasks([Task(welcome, input={"name": name}) for name in names])

    engine.install(greet, check, welcome)
    engine.rules({"tool": "greet", "effect": "allow"})
    return engine.play(intake)
