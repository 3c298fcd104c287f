"""Turns that leave artifacts, and the ways to move those."""

import io

from django.core.management import call_command

from agentops.sdk import File, Run, playbook, tool
from tests.turns.retention.story import read_up
from turns.artifacts import moving


@tool
def archive(scan: File) -> str:
    return scan.read().decode() * 5000


@playbook
def study(run: Run, scan: File) -> None:
    run.call(read_up, topic="page ", times=9000)


@playbook
def filing(run: Run, scan: File) -> int:
    return len(run.call(archive, scan=scan))


def command(*arguments):
    call_command(*arguments, stdout=(out := io.StringIO()))
    return out.getvalue()


def moved():
    return sum(moving.move_all_to_store())
