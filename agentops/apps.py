import os
from pathlib import Path

from django.apps import AppConfig, apps
from django.contrib.auth.signals import user_logged_in
from django.db.models.signals import pre_migrate

from agentops import testing
from agentops.backup.migrating import check_before_migrating
from agentops.console.account.freshness import note_login
from tools.base import clock, faults


class AgentOpsConfig(AppConfig):
    name = "agentops"

    def ready(self) -> None:
        user_logged_in.connect(note_login)
        # It is sent for each app that has models, which this one has not.
        pre_migrate.connect(check_before_migrating, sender=apps.get_app_config("turns"))
        if path := os.environ.get(testing.clock.VARIABLE):
            clock.source = testing.MovableClock(Path(path)).now
        if path := os.environ.get(testing.faults.VARIABLE):
            faults.listener = testing.Faults(Path(path)).reach
