from django.apps import AppConfig
from django.contrib.auth import signals as auth
from django.db.models.signals import post_migrate

from approvals.audit.blanks import ERASED_REQUEST
from tools.base.database import protect


class ApprovalsConfig(AppConfig):
    name = "approvals"

    def ready(self) -> None:
        post_migrate.connect(self._protect_records, sender=self)
        from approvals.people import logins  # It needs the models.

        auth.user_logged_in.connect(logins.note_login)
        auth.user_logged_out.connect(logins.note_logout)
        auth.user_login_failed.connect(logins.note_failure)

    def _protect_records(self, **_: object) -> None:
        in_hand = ("status", "closed_at", "team", "owner", "is_claimed", "remind_at")
        protect(
            self.get_model("ApprovalRequest"),
            mutable=(*in_hand, "is_erased"),
            erasable=ERASED_REQUEST,
            unless="OLD.status = 'pending' OR NOT NEW.is_erased",
        )
        protect(self.get_model("ApprovalStage"), mutable=("opened_at", "escalated_at", "met_at"))
        protect(self.get_model("Seat"))
        protect(self.get_model("RuleVersion"), mutable=("status", "decided_by"))
        protect(self.get_model("TrailEntry"))
        protect(self.get_model("Checkpoint"))
        protect(self.get_model("ApprovalDecision"), erasable={"reason": ""})
        protect(self.get_model("ApprovalGrant"), mutable=("used_at", "voided_at", "void_cause"))
