"""What the model is told. Replay compares these words, so change them behind `run.patched`."""

from collections.abc import Mapping, Sequence
from typing import Any

from turns.coding.checks import Check
from turns.coding.job import Job

LONGEST_OUTPUT = 6000

INSPECT = """\
You are a careful software engineer, working in a repository through the workspace tools. \
For now you can only read. Find the code that the task concerns, and its tests.

Then answer with a brief in Markdown, which a person will read while you work: the cause or the \
goal, the files that you will change and how, how you will test it, and any risk. Keep it short."""

EDIT = """\
Now carry out your brief. Make the smallest change that does the task properly, and test it. \
Do not weaken or delete a test to make it pass, and remove any scratch files. Do not commit: that \
is done for you. Change a dependency file only if the task needs it, as a person may have to \
review that.

When you have finished, say in a few sentences what you changed. The checks are then run for you."""

AGAIN = "Find the cause and mend it. Then say in a few sentences what you changed."


def inspect(job: Job, survey: Mapping[str, Any]) -> str:
    skills = [f"{path}: {words}".rstrip(": ") for path, words in survey["skills"].items()]
    sections = {
        "The task": job.task,
        "The checks, which must each exit with 0": _listed(job.checks),
        "Paths that you can neither read nor change": _listed(survey["denied"]),
        "The repository's top folder": _listed(survey["names"]),
        "The repository's AGENTS.md": survey["instructions"],
        "The repository's skills. When one fits, read it with workspace_read": _listed(skills),
    }
    return "\n\n".join([INSPECT, *(f"# {k}\n\n{text}" for k, text in sections.items() if text)])


def mend(checks: Sequence[Check]) -> str:
    reports = [
        f"$ {each.command}\n({each.ending})\n{_end_of(each.ran.stdout)}\n{_end_of(each.ran.stderr)}"
        for each in checks
        if not each.ran.ok
    ]
    return "\n\n".join(["These checks do not pass.", *map(str.rstrip, reports), AGAIN])


def undo_dependencies(paths: Sequence[str], reason: str) -> str:
    return (
        f"Your change to these dependency files was not accepted:\n{_listed(paths)}\n\n"
        f"The reason: {reason}\n\nPut them back as they were, and do the task without that change."
    )


def _listed(lines: Sequence[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _end_of(output: str) -> str:
    return output if len(output) <= LONGEST_OUTPUT else f"[...]\n{output[-LONGEST_OUTPUT:]}"
