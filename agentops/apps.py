import os
from pathlib import Path

from django.apps import AppConfig

from agentops.testing.clock import VARIABLE, MovableClock
from tools.base import clock


class AgentOpsConfig(AppConfig):
    name = "agentops"

    def ready(self) -> None:
        if path := os.environ.get(VARIABLE):
            clock.source = MovableClock(Path(path)).now
