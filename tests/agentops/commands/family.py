"""The processes that a command started, remembered so that they can be found after it is gone."""

from contextlib import suppress

import psutil


def family_of(process):
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def living(family):
    found = []
    for each in family:
        with suppress(psutil.NoSuchProcess):
            if each.is_running() and each.status() != psutil.STATUS_ZOMBIE:
                found.append(each)
    return found


def kill(family):
    for each in living(family):
        with suppress(psutil.NoSuchProcess):
            each.kill()
