"""The words for each type of event."""

from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

from turns.models import Event, ItemKind, Wait

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

# The tone of each event's dot, and its sentence.
SENTENCES: dict[str, tuple[str, "StrOrPromise"]] = {
    Event.TURN_SUBMITTED: ("busy", _("%(actor)s submitted the task.")),
    Event.TURN_DUE: ("quiet", _("The turn became ready for a worker.")),
    Event.TURN_STARTED: ("quiet", _("A worker started the turn.")),
    Event.TURN_PAUSED: ("quiet", _("The turn paused, and freed its worker.")),
    Event.TURN_RESUMED: ("quiet", _("A worker resumed the turn.")),
    Event.TURN_COMPLETED: ("good", _("The turn completed.")),
    Event.TURN_FAILED: ("bad", _("The turn failed.")),
    Event.TURN_CANCELLED: ("bad", _("The turn was cancelled.")),
    Event.TURN_RETRIED: ("busy", _("%(actor)s retried the turn.")),
    Event.CANCEL_REQUESTED: ("waiting", _("%(actor)s asked to cancel the turn.")),
    Event.FILE_ATTACHED: ("quiet", _("%(actor)s attached the file %(file)s.")),
    Event.WORKER_LOST: ("bad", _("The worker was lost.")),
    Event.TURN_RESTORED: (
        "bad",
        _("The turn was restored from a backup, and what it did after that is not known."),
    ),
    Event.ARTIFACT_EXPIRED: ("quiet", _("An artifact outlived its lifetime, and was deleted.")),
    Event.CONTENT_ERASED: ("waiting", _("%(actor)s erased the content of this turn.")),
    Event.MODEL_STARTED: ("quiet", _("The model was asked.")),
    Event.MODEL_COMPLETED: ("good", _("The model answered.")),
    Event.MODEL_FAILED: ("bad", _("The model call failed.")),
    Event.PROMPT_RECORDED: ("quiet", _("The playbook put a prompt to the model.")),
    Event.CONTEXT_COMPACTED: ("busy", _("A summary took the place of earlier messages.")),
    Event.TASK_STARTED: ("busy", _("The task “%(step)s” was started.")),
    Event.TASK_COMPLETED: ("good", _("The task “%(step)s” completed.")),
    Event.TASK_FAILED: ("bad", _("The task “%(step)s” failed.")),
    Event.TASK_CANCELLED: ("bad", _("The task “%(step)s” was cancelled.")),
    Event.OUTCOME_REVISED: ("busy", _("What became known of a task changed the turn's outcome.")),
    Event.STEP_REPLAYED: ("quiet", _("“%(step)s” did not run. The replay answered it.")),
    Event.TOOL_PROPOSED: ("quiet", _("The agent proposed a call of %(tool)s.")),
    Event.TOOL_STARTED: ("busy", _("“%(step)s” began.")),
    Event.TOOL_PROGRESS: ("quiet", _("“%(step)s” is making progress.")),
    Event.TOOL_COMPLETED: ("good", _("“%(step)s” finished.")),
    Event.TOOL_FAILED: ("bad", _("“%(step)s” failed.")),
    Event.TOOL_IN_DOUBT: ("bad", _("It is not known whether “%(step)s” happened.")),
    Event.ITEM_CANCELLED: ("quiet", _("“%(step)s” was cancelled before it ran.")),
    Event.APPROVAL_REQUESTED: ("waiting", _("Approval was requested for “%(step)s”.")),
    Event.APPROVAL_GIVEN: ("good", _("%(actor)s approved “%(step)s”.")),
    Event.APPROVAL_REJECTED: ("bad", _("%(actor)s rejected “%(step)s”.")),
    Event.APPROVAL_EDITED: ("waiting", _("%(actor)s edited “%(step)s”.")),
    Event.APPROVAL_EXPIRED: ("bad", _("Nobody decided “%(step)s” in time.")),
    Event.APPROVAL_STALE: ("waiting", _("The request for “%(step)s” went stale.")),
    Event.APPROVAL_WITHDRAWN: ("quiet", _("The request for “%(step)s” was withdrawn.")),
    Event.APPROVAL_ASSIGNED: ("quiet", _("The request for “%(step)s” went to %(owner)s.")),
    Event.APPROVAL_COMMENTED: ("quiet", _("%(actor)s commented on “%(step)s”.")),
    Event.APPROVAL_REMINDED: ("waiting", _("The reviewers were reminded of “%(step)s”.")),
    Event.APPROVAL_ESCALATED: (
        "waiting",
        _("“%(step)s” waited too long, so %(group)s may now decide it too."),
    ),
    Event.RULE_ALLOWED: ("good", _("The rule “%(note)s” allowed “%(step)s”, so nobody was asked.")),
    Event.RULE_DENIED: ("bad", _("“%(step)s” was denied, and did not run.")),
    Event.TRIAL_STOPPED: ("waiting", _("The trial stopped before “%(step)s”, which did not run.")),
    Event.LABEL_ADDED: ("quiet", _("With “%(step)s”, the session came to hold %(label)s content.")),
    Event.GRANT_VOIDED: ("waiting", _("The approval of “%(step)s” no longer holds.")),
    Event.RECHECK_REQUESTED: (
        "quiet",
        _("%(actor)s asked to check the facts of “%(step)s” again."),
    ),
    Event.LIMITS_RAISED: ("busy", _("%(actor)s raised the limits.")),
    Event.OWNER_CHANGED: ("quiet", _("%(actor)s made %(owner)s the owner.")),
    Event.ATTEMPT_ENDED: ("quiet", _("Attempt %(attempt)s at “%(step)s” is no longer running.")),
    Event.LATE_RESULT: (
        "waiting",
        _("Attempt %(attempt)s at “%(step)s” ended late, with no result."),
    ),
    Event.DOUBT_REMAINS: ("bad", _("It is still not known whether “%(step)s” happened.")),
    Event.DOUBT_RESOLVED: ("busy", _("The outcome of “%(step)s” is now known.")),
    Event.DUPLICATE_CONFIRMED: ("bad", _("%(actor)s confirmed that “%(step)s” happened twice.")),
    Event.DUPLICATE_RETRACTED: ("quiet", _("%(actor)s took back that “%(step)s” happened twice.")),
    Event.WAIT_STARTED: ("waiting", _("The turn began to wait: %(step)s")),
    Event.WAIT_ENDED: ("good", _("The wait is over: %(step)s")),
    Event.WAIT_TIMED_OUT: ("bad", _("The wait timed out: %(step)s")),
    Event.QUESTION_ANSWERED: ("good", _("%(actor)s answered “%(step)s”.")),
    Event.ANSWER_REFUSED: ("bad", _("The answer to “%(step)s” was refused, so it is open again.")),
    Event.SIGNAL_RECEIVED: ("busy", _("%(actor)s sent the signal %(name)s.")),
    Event.VALUE_RECORDED: ("quiet", _("“%(step)s” was recorded for replay.")),
    Event.VALUE_FAILED: ("bad", _("“%(step)s” failed.")),
}

# Sentences that say more, by the event's type and what `variants` takes for its variant.
VARIANTS: dict[str, dict[str, tuple[str, "StrOrPromise"]]] = {
    Event.TURN_SUBMITTED: {
        "task": ("busy", _("Its parent turn started this task.")),
        "replay": ("busy", _("%(actor)s started this replay.")),
    },
    Event.FILE_ATTACHED: {
        "copied": ("quiet", _("The file %(file)s was handed to the turn.")),
        "made": ("quiet", _("“%(step)s” made the file %(file)s.")),
    },
    Event.LABEL_ADDED: {
        "inherited": (
            "quiet",
            _("With the request or a file, the session came to hold %(label)s content."),
        )
    },
    Event.CANCEL_REQUESTED: {
        "parent_stopped": ("waiting", _("Its parent turn stopped, so this task is cancelled too."))
    },
    Event.TURN_DUE: {
        "task": ("quiet", _("Its parent let the task begin, and it became ready for a worker.")),
        "timer": ("quiet", _("The turn's time came, and it became ready for a worker.")),
        "released": ("quiet", _("What held the turn let it go.")),
        "handed_back": ("quiet", _("The worker handed the turn back, for another to go on.")),
        "its_turn": ("quiet", _("The turn before it ended, and it became ready for a worker.")),
    },
    Event.TURN_PAUSED: {
        Wait.OPERATOR: ("bad", _("The turn stopped for an operator.")),
        Wait.TASK: ("quiet", _("The turn paused for its tasks, and freed its worker.")),
        Wait.PAUSE: ("waiting", _("The turn was held by a pause.")),
        Wait.OUTAGE: ("waiting", _("The turn was held by an outage.")),
        Wait.CAPACITY: ("quiet", _("The turn queued for a busy tool.")),
    },
    Event.WORKER_LOST: {
        "died": ("bad", _("The worker died.")),
        "silent": ("bad", _("The worker fell silent, and lost the turn.")),
    },
    Event.MODEL_FAILED: {
        "attempt": ("bad", _("Attempt %(attempt)s at the model call failed.")),
        "too_long": ("waiting", _("The conversation was too long for the model.")),
    },
    Event.MODEL_STARTED: {
        "again": ("quiet", _("The model was asked (attempt %(attempt)s).")),
        "fallback": ("waiting", _("The fallback model %(model)s was asked.")),
        "summary": ("quiet", _("The model was asked to summarise earlier messages.")),
    },
    Event.MODEL_COMPLETED: {
        "summary": ("quiet", _("The model wrote the summary.")),
        "repair": ("waiting", _("The model's answer did not follow the schema, and is sent back.")),
    },
    Event.TASK_COMPLETED: {
        "flagged": ("waiting", _("The task “%(step)s” completed, but did not do it all."))
    },
    Event.STEP_REPLAYED: {
        "reply": ("quiet", _("The model was not asked. Its reply was kept from the record.")),
        "missing": ("waiting", _("“%(step)s” did not run, and the record has no result for it.")),
    },
    Event.TOOL_PROPOSED: {"plan": ("quiet", _("The agent drew up a plan."))},
    Event.TOOL_PROGRESS: {
        "counted": ("quiet", _("“%(step)s” has done %(done)s.")),
        "measured": ("quiet", _("“%(step)s” has done %(done)s of %(total)s.")),
    },
    Event.VALUE_RECORDED: {
        "plan": ("busy", _("The agent announced a plan, which grants nothing."))
    },
    Event.TOOL_STARTED: {
        "plan": ("quiet", _("The agent handed in its plan.")),
        "again": ("busy", _("“%(step)s” began (attempt %(attempt)s).")),
        "resend": (
            "busy",
            _("“%(step)s” was sent again under the same key (attempt %(attempt)s)."),
        ),
    },
    Event.TOOL_COMPLETED: {
        "flagged": ("waiting", _("“%(step)s” is done, with a warning.")),
        "plan": ("busy", _("The agent announced a plan, which grants nothing.")),
    },
    Event.TOOL_FAILED: {
        "attempt": ("bad", _("Attempt %(attempt)s at “%(step)s” failed.")),
        "unknown": ("bad", _("Attempt %(attempt)s at “%(step)s” gave no result.")),
    },
    Event.ITEM_CANCELLED: {"attempt": ("quiet", _("“%(step)s” was stopped while it ran."))},
    Event.APPROVAL_GIVEN: {
        "partial": ("busy", _("%(actor)s gave one of the approvals that “%(step)s” needs.")),
        "standing_in": ("good", _("%(actor)s approved “%(step)s”, standing in for %(absent)s.")),
        "partial_standing_in": (
            "busy",
            _(
                "%(actor)s gave one of the approvals that “%(step)s” needs, "
                "standing in for %(absent)s."
            ),
        ),
    },
    Event.APPROVAL_ASSIGNED: {
        "claimed": ("quiet", _("%(actor)s claimed the request for “%(step)s”.")),
        "handed": ("quiet", _("%(actor)s handed the request for “%(step)s” to %(owner)s.")),
        "nobody": ("bad", _("Nobody may approve “%(step)s”, so it went to an operator.")),
    },
    Event.GRANT_VOIDED: {"revoked": ("bad", _("%(actor)s revoked the approval of “%(step)s”."))},
    Event.LATE_RESULT: {
        "result": ("waiting", _("Attempt %(attempt)s at “%(step)s” returned its result late.")),
    },
    Event.DOUBT_REMAINS: {
        "asked": (
            "bad",
            _("%(actor)s looked again. Whether “%(step)s” happened is still not known."),
        ),
    },
    Event.DOUBT_RESOLVED: {
        "operator_committed": ("busy", _("%(actor)s recorded that “%(step)s” happened.")),
        "operator_not_committed": ("busy", _("%(actor)s recorded that “%(step)s” did not happen.")),
        "reconcile_committed": (
            "busy",
            _("The tool's reconcile hook found that “%(step)s” happened."),
        ),
        "reconcile_not_committed": (
            "busy",
            _("The tool's reconcile hook found that “%(step)s” did not happen."),
        ),
        "late_result_committed": ("busy", _("Its late result shows that “%(step)s” happened.")),
        "late_result_not_committed": (
            "busy",
            _("Its late result shows that “%(step)s” did not happen."),
        ),
    },
    Event.WAIT_STARTED: {
        ItemKind.TIMER: ("waiting", _("The turn went to sleep until %(until)s.")),
        ItemKind.QUESTION: (
            "waiting",
            _("The turn asked “%(step)s”, to be answered by %(until)s."),
        ),
        ItemKind.SIGNAL: (
            "waiting",
            _("The turn began to wait for the signal %(name)s, until %(until)s."),
        ),
    },
    Event.WAIT_ENDED: {
        ItemKind.TIMER: ("good", _("The turn woke up.")),
        ItemKind.QUESTION: ("good", _("The turn took the answer.")),
        ItemKind.SIGNAL: ("good", _("The turn took the signal %(name)s.")),
    },
    Event.WAIT_TIMED_OUT: {
        ItemKind.QUESTION: ("bad", _("Nobody answered “%(step)s” in time.")),
        ItemKind.SIGNAL: ("bad", _("The signal %(name)s did not come in time.")),
    },
}

RAISED = {
    "deadline": _("%(actor)s moved the deadline to %(value)s."),
    "steps": _("%(actor)s raised the step limit to %(value)s."),
    "tokens": _("%(actor)s raised the token limit to %(value)s."),
    "cost": _("%(actor)s raised the cost limit to %(value)s."),
}
