import json
import secrets
from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from approvals.audit.chain import GENESIS, Link
from approvals.models.user import User

TRAIL = "trail"
"""The name of its chain. A turn's chain is named by the turn's id."""


class Change(models.TextChoices):
    """Every type of entry, with its wording. The subject follows it."""

    LOGGED_IN = "logged_in", _("Logged in as")
    LOGIN_FAILED = "login_failed", _("Failed to log in as")
    LOGGED_OUT = "logged_out", _("Logged out as")
    USER_ADDED = "user_added", _("Added the user")
    USER_CHANGED = "user_changed", _("Changed the account of")
    ROLES_CHANGED = "roles_changed", _("Changed the roles of")
    GROUPS_CHANGED = "groups_changed", _("Changed the groups of")
    ABSENCE_PLANNED = "absence_planned", _("Named a stand-in for")
    ABSENCE_ENDED = "absence_ended", _("Ended the absence of")
    TOKEN_ISSUED = "token_issued", _("Issued a token for")
    TOKEN_REVOKED = "token_revoked", _("Revoked a token of")
    RULE_PROPOSED = "rule_proposed", _("Proposed to loosen the rule")
    RULE_DECLINED = "rule_declined", _("Declined a change to the rule")
    RULE_CHANGED = "rule_changed", _("Changed the rule")
    RULE_REMOVED = "rule_removed", _("Removed the rule")
    AGENT_CHANGED = "agent_changed", _("Changed the agent")
    AGENT_REMOVED = "agent_removed", _("Removed the agent")
    AGENT_ADDED = "agent_added", _("Added the agent")
    AGENT_ROLLED_BACK = "agent_rolled_back", _("Rolled back the agent")
    AGENT_RETIRED = "agent_retired", _("Retired the agent")
    AGENT_RESTORED = "agent_restored", _("Restored the agent")
    AGENT_TAKEN_OVER = "agent_taken_over", _("Let a file take over the agent")
    BUDGET_RAISED = "budget_raised", _("Raised today's budget of")
    PAUSED = "paused", _("Paused")
    RESUMED = "resumed", _("Resumed")
    NOTIFICATIONS_CHANGED = "notifications_changed", _("Changed the notifications of")
    CHANNEL_TESTED = "channel_tested", _("Sent a test message to")
    DELIVERY_RETRIED = "delivery_retried", _("Retried a delivery to")
    NOTE_PINNED = "note_pinned", _("Pinned a note in the session")
    NOTE_UNPINNED = "note_unpinned", _("Removed a note from the session")
    SESSION_ROLE_CHANGED = "session_role_changed", _("Changed the role of the session")
    SESSION_SHARED = "session_shared", _("Shared the session")
    SESSION_UNSHARED = "session_unshared", _("Took a guest out of the session")
    MEMORY_ADDED = "memory_added", _("Added the memory")
    MEMORY_CORRECTED = "memory_corrected", _("Corrected the memory")
    MEMORY_REMOVED = "memory_removed", _("Removed the memory")
    HOLD_PLACED = "hold_placed", _("Placed a legal hold on")
    HOLD_RELEASED = "hold_released", _("Released the legal hold on")
    SESSION_ERASED = "session_erased", _("Erased the session")
    PERSON_ERASED = "person_erased", _("Erased the content of")
    WORKSPACE_CLOSED = "workspace_closed", _("Ordered the removal of the workspace")
    WORKSPACE_REMOVED = "workspace_removed", _("Removed the workspace")
    WORKSPACE_ABANDONED = "workspace_abandoned", _("Gave up on removing the workspace")
    HOST_RELEASED = "host_released", _("Released the sessions of the host")
    CASE_SAVED = "case_saved", _("Saved the evaluation case")
    CASE_CHANGED = "case_changed", _("Changed the evaluation case")
    CASE_REMOVED = "case_removed", _("Removed the evaluation case")
    EVALUATION_STARTED = "evaluation_started", _("Started an evaluation of")
    SCHEDULE_RUN = "schedule_run", _("Ran by hand the schedule")
    SCHEDULE_PAUSED = "schedule_paused", _("Paused the schedule")
    SCHEDULE_RESUMED = "schedule_resumed", _("Resumed the schedule")
    KEYS_ROTATED = "keys_rotated", _("Rotated the")
    RESTORE_ACCEPTED = "restore_accepted", _("Accepted a restore that lost")


def new_salt() -> str:
    return secrets.token_hex(16)


class TrailHead(models.Model):
    """The trail's one known end. Its lock puts the entries in order. Take it last."""

    last_seq = models.PositiveBigIntegerField(default=0)
    last_hash = models.CharField(max_length=64, default=GENESIS)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="trail_one_head")]

    def __str__(self) -> str:
        return f"Entry {self.last_seq}"


class TrailEntry(models.Model):
    """One link in the append-only trail of logins and of changes to people, rules and agents."""

    seq = models.PositiveBigIntegerField(primary_key=True)
    type = models.CharField(max_length=32)
    at = models.DateTimeField(db_index=True)
    actor = models.ForeignKey(
        User, models.PROTECT, null=True, blank=True, related_name="+", help_text="None: the system."
    )
    subject = models.CharField(max_length=200, help_text="The name of what changed.")
    detail_text = models.TextField()
    salt = models.CharField(max_length=32, default=new_salt)
    data_text = models.TextField(help_text="Digests of the subject and the detail.")
    previous_hash = models.CharField(max_length=64)
    hash = models.CharField(max_length=64)

    class Meta:
        ordering = ["seq"]

    def __str__(self) -> str:
        wording = Change(self.type).label if self.type in Change.values else self.type
        return f"{wording} {self.subject}"

    @property
    def detail(self) -> dict[str, Any]:
        return dict(json.loads(self.detail_text))

    @property
    def link(self) -> Link:
        return Link(
            TRAIL, self.seq, self.type, self.at, self.actor_id, self.data_text, self.previous_hash
        )
