import os
from pathlib import Path

from django.apps import AppConfig

from agentops import testing
from tools.base import clock, faults


class AgentOpsConfig(AppConfig):
    name = "agentops"

    def ready(self) -> None:
        if path := os.environ.get(testing.clock.VARIABLE):
            clock.source = testing.MovableClock(Path(path)).now
        if path := os.environ.get(testing.faults.VARIABLE):
            faults.listener = testing.Faults(Path(path)).reach
