"""The words for each type of event."""

from turns.models import Event, ItemKind, Wait

# The tone of each event's dot, and its sentence.
SENTENCES: dict[str, tuple[str, str]] = {
    Event.TURN_SUBMITTED: ("busy", "{actor} submitted the task."),
    Event.TURN_DUE: ("quiet", "The turn became ready for a worker."),
    Event.TURN_STARTED: ("quiet", "A worker started the turn."),
    Event.TURN_PAUSED: ("quiet", "The turn paused, and freed its worker."),
    Event.TURN_RESUMED: ("quiet", "A worker resumed the turn."),
    Event.TURN_COMPLETED: ("good", "The turn completed."),
    Event.TURN_FAILED: ("bad", "The turn failed."),
    Event.TURN_CANCELLED: ("bad", "The turn was cancelled."),
    Event.TURN_RETRIED: ("busy", "{actor} retried the turn."),
    Event.CANCEL_REQUESTED: ("waiting", "{actor} asked to cancel the turn."),
    Event.WORKER_LOST: ("bad", "The worker was lost."),
    Event.MODEL_STARTED: ("quiet", "The model was asked{again}."),
    Event.MODEL_COMPLETED: ("good", "The model answered."),
    Event.MODEL_FAILED: ("bad", "The model call failed.{retry}"),
    Event.TOOL_PROPOSED: ("quiet", "The agent proposed a call of {tool}."),
    Event.TOOL_STARTED: ("busy", "“{step}” began{again}."),
    Event.TOOL_PROGRESS: ("quiet", "“{step}” has done {progress}."),
    Event.TOOL_COMPLETED: ("good", "“{step}” finished."),
    Event.TOOL_FAILED: ("bad", "“{step}” failed.{retry}"),
    Event.TOOL_IN_DOUBT: ("bad", "It is not known whether “{step}” happened."),
    Event.ITEM_CANCELLED: ("quiet", "“{step}” was cancelled before it ran."),
    Event.APPROVAL_REQUESTED: ("waiting", "Approval was requested for “{step}”.{cause}"),
    Event.APPROVAL_GIVEN: ("good", "{actor} approved “{step}”{standing_in}."),
    Event.APPROVAL_REJECTED: ("bad", "{actor} rejected “{step}”."),
    Event.APPROVAL_EDITED: ("waiting", "{actor} edited “{step}”."),
    Event.APPROVAL_EXPIRED: ("bad", "Nobody decided “{step}” in time."),
    Event.APPROVAL_STALE: ("waiting", "The request for “{step}” went stale.{cause}"),
    Event.APPROVAL_WITHDRAWN: ("quiet", "The request for “{step}” was withdrawn.{cause}"),
    Event.APPROVAL_ASSIGNED: ("quiet", "The request for “{step}” went to {owner}."),
    Event.APPROVAL_COMMENTED: ("quiet", "{actor} commented on “{step}”."),
    Event.APPROVAL_REMINDED: ("waiting", "The reviewers were reminded of “{step}”."),
    Event.APPROVAL_ESCALATED: (
        "waiting",
        "“{step}” waited too long, so {group} may now decide it too.",
    ),
    Event.RULE_ALLOWED: ("good", "The rule “{note}” allowed “{step}”, so nobody was asked."),
    Event.RULE_DENIED: ("bad", "“{step}” was denied, and did not run."),
    Event.LABEL_ADDED: ("quiet", "With “{step}”, the session came to hold {label} content."),
    Event.GRANT_VOIDED: ("waiting", "The approval of “{step}” no longer holds.{cause}"),
    Event.RECHECK_REQUESTED: ("quiet", "{actor} asked to check the facts of “{step}” again."),
    Event.LIMITS_RAISED: ("busy", "{actor} raised {raised}."),
    Event.OWNER_CHANGED: ("quiet", "{actor} made {owner} the owner."),
    Event.ATTEMPT_ENDED: ("quiet", "Attempt {attempt} at “{step}” is no longer running."),
    Event.LATE_RESULT: ("waiting", "Attempt {attempt} at “{step}” ended late, with no result."),
    Event.DOUBT_REMAINS: ("bad", "It is still not known whether “{step}” happened.{look}"),
    Event.DOUBT_RESOLVED: ("busy", "It is now known that “{step}” {verdict}."),
    Event.WAIT_STARTED: ("waiting", "The turn began to wait: {step}"),
    Event.WAIT_ENDED: ("good", "The wait is over: {step}"),
    Event.WAIT_TIMED_OUT: ("bad", "The wait timed out: {step}"),
    Event.QUESTION_ANSWERED: ("good", "{actor} answered “{step}”."),
    Event.ANSWER_REFUSED: ("bad", "The answer to “{step}” was refused, so it is open again."),
    Event.SIGNAL_RECEIVED: ("busy", "{actor} sent the signal {name}."),
    Event.VALUE_RECORDED: ("quiet", "“{step}” was recorded for replay."),
    Event.VALUE_FAILED: ("bad", "“{step}” failed."),
}

# Sentences that say more, by the event's type and what `timeline` takes for its variant.
VARIANTS: dict[str, dict[str, tuple[str, str]]] = {
    Event.TURN_DUE: {
        "timer": ("quiet", "The turn's time came, and it became ready for a worker."),
        "released": ("quiet", "What held the turn let it go."),
        "handed_back": ("quiet", "The worker handed the turn back, for another to go on."),
        "its_turn": ("quiet", "The turn before it ended, and it became ready for a worker."),
    },
    Event.TURN_PAUSED: {
        Wait.OPERATOR: ("bad", "The turn stopped for an operator."),
        Wait.PAUSE: ("waiting", "The turn was held by a pause."),
        Wait.OUTAGE: ("waiting", "The turn was held by an outage."),
        Wait.CAPACITY: ("quiet", "The turn queued for a busy tool."),
    },
    Event.WORKER_LOST: {
        "died": ("bad", "The worker died."),
        "silent": ("bad", "The worker fell silent, and lost the turn."),
    },
    Event.MODEL_FAILED: {"attempt": ("bad", "Attempt {attempt} at the model call failed.{retry}")},
    Event.TOOL_STARTED: {
        "resend": ("busy", "“{step}” was sent again under the same key (attempt {attempt})."),
    },
    Event.TOOL_COMPLETED: {"flagged": ("waiting", "“{step}” is done, with a warning.")},
    Event.TOOL_FAILED: {
        "attempt": ("bad", "Attempt {attempt} at “{step}” failed.{retry}"),
        "unknown": ("bad", "Attempt {attempt} at “{step}” gave no result."),
    },
    Event.ITEM_CANCELLED: {"attempt": ("quiet", "“{step}” was stopped while it ran.")},
    Event.APPROVAL_GIVEN: {
        "partial": ("busy", "{actor} gave one of the approvals that “{step}” needs{standing_in}."),
    },
    Event.APPROVAL_ASSIGNED: {
        "claimed": ("quiet", "{actor} claimed the request for “{step}”."),
        "handed": ("quiet", "{actor} handed the request for “{step}” to {owner}."),
        "nobody": ("bad", "Nobody may approve “{step}”, so it went to an operator."),
    },
    Event.GRANT_VOIDED: {"revoked": ("bad", "{actor} revoked the approval of “{step}”.")},
    Event.LATE_RESULT: {
        "result": ("waiting", "Attempt {attempt} at “{step}” returned its result late."),
    },
    Event.DOUBT_REMAINS: {
        "asked": ("bad", "{actor} looked again. Whether “{step}” happened is still not known."),
    },
    Event.DOUBT_RESOLVED: {
        "operator": ("busy", "{actor} recorded that “{step}” {verdict}."),
        "reconcile": ("busy", "The tool's reconcile hook found that “{step}” {verdict}."),
        "late_result": ("busy", "Its late result shows that “{step}” {verdict}."),
    },
    Event.WAIT_STARTED: {
        ItemKind.TIMER: ("waiting", "The turn went to sleep until {until}."),
        ItemKind.QUESTION: ("waiting", "The turn asked “{step}”, to be answered by {until}."),
        ItemKind.SIGNAL: (
            "waiting",
            "The turn began to wait for the signal {name}, until {until}.",
        ),
    },
    Event.WAIT_ENDED: {
        ItemKind.TIMER: ("good", "The turn woke up."),
        ItemKind.QUESTION: ("good", "The turn took the answer."),
        ItemKind.SIGNAL: ("good", "The turn took the signal {name}."),
    },
    Event.WAIT_TIMED_OUT: {
        ItemKind.QUESTION: ("bad", "Nobody answered “{step}” in time."),
        ItemKind.SIGNAL: ("bad", "The signal {name} did not come in time."),
    },
}
