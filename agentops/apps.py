import os
from pathlib import Path

from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in

from agentops import testing
from agentops.console.account.freshness import note_login
from tools.base import clock, faults


class AgentOpsConfig(AppConfig):
    name = "agentops"

    def ready(self) -> None:
        user_logged_in.connect(note_login)
        if path := os.environ.get(testing.clock.VARIABLE):
            clock.source = testing.MovableClock(Path(path)).now
        if path := os.environ.get(testing.faults.VARIABLE):
            faults.listener = testing.Faults(Path(path)).reach
