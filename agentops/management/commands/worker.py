from typing import Any

from agentops.home.loading import load_home
from agentops.management.base import ConsoleCommand, require_migrated
from turns.actions.recheck import recheck_after_deploy
from turns.workers.watchdog import Watchdog


class Command(ConsoleCommand):
    help = "Run turns. SIGTERM or Ctrl+C lets running steps finish first."

    def handle(self, *args: Any, **options: Any) -> None:
        require_migrated()
        load_home()
        recheck_after_deploy()
        Watchdog().run()
