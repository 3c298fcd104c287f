from django.apps import AppConfig
from django.db.models.signals import post_migrate

from tools.base.database import protect


class ApprovalsConfig(AppConfig):
    name = "approvals"

    def ready(self) -> None:
        post_migrate.connect(self._protect_records, sender=self)

    def _protect_records(self, **_: object) -> None:
        protect(self.get_model("ApprovalRequest"), mutable=("status", "closed_at"))
        protect(self.get_model("ApprovalDecision"), erasable="reason")
        protect(self.get_model("ApprovalGrant"), mutable=("used_at", "voided_at", "void_cause"))
