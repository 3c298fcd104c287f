"""Each entry of the trail as one whole sentence, which a translator can put in any order."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from approvals.models import Change, TrailEntry

SENTENCES = {
    Change.LOGGED_IN: gettext_lazy("%(who)s logged in."),
    Change.LOGIN_FAILED: gettext_lazy("Someone failed to log in as %(what)s."),
    Change.LOGGED_OUT: gettext_lazy("%(who)s logged out."),
    Change.USER_ADDED: gettext_lazy("%(who)s added the user %(what)s."),
    Change.USER_CHANGED: gettext_lazy("%(who)s changed the account of %(what)s."),
    Change.ROLES_CHANGED: gettext_lazy("%(who)s changed the roles of %(what)s."),
    Change.GROUPS_CHANGED: gettext_lazy("%(who)s changed the groups of %(what)s."),
    Change.ABSENCE_PLANNED: gettext_lazy("%(who)s named a stand-in for %(what)s."),
    Change.ABSENCE_ENDED: gettext_lazy("%(who)s ended the absence of %(what)s."),
    Change.TOKEN_ISSUED: gettext_lazy("%(who)s issued a token for %(what)s."),
    Change.TOKEN_REVOKED: gettext_lazy("%(who)s revoked a token of %(what)s."),
    Change.RULE_PROPOSED: gettext_lazy("%(who)s proposed to loosen the rule %(what)s."),
    Change.RULE_DECLINED: gettext_lazy("%(who)s declined a change to the rule %(what)s."),
    Change.RULE_CHANGED: gettext_lazy("%(who)s changed the rule %(what)s."),
    Change.RULE_REMOVED: gettext_lazy("%(who)s removed the rule %(what)s."),
    Change.AGENT_ADDED: gettext_lazy("%(who)s added the agent %(what)s."),
    Change.AGENT_ROLLED_BACK: gettext_lazy("%(who)s rolled back the agent %(what)s."),
    Change.AGENT_RETIRED: gettext_lazy("%(who)s retired the agent %(what)s."),
    Change.AGENT_RESTORED: gettext_lazy("%(who)s restored the agent %(what)s."),
    Change.AGENT_TAKEN_OVER: gettext_lazy("%(who)s let a file take over the agent %(what)s."),
    Change.AGENT_CHANGED: gettext_lazy("%(who)s changed the agent %(what)s."),
    Change.AGENT_REMOVED: gettext_lazy("%(who)s removed the agent %(what)s."),
    Change.BUDGET_RAISED: gettext_lazy("%(who)s raised today's budget of %(what)s."),
    Change.PAUSED: gettext_lazy("%(who)s paused %(what)s."),
    Change.RESUMED: gettext_lazy("%(who)s resumed %(what)s."),
    Change.NOTIFICATIONS_CHANGED: gettext_lazy("%(who)s changed the notifications of %(what)s."),
    Change.CHANNEL_TESTED: gettext_lazy("%(who)s sent a test message to %(what)s."),
    Change.DELIVERY_RETRIED: gettext_lazy("%(who)s retried a delivery to %(what)s."),
    Change.NOTE_PINNED: gettext_lazy("%(who)s pinned a note in the session %(what)s."),
    Change.NOTE_UNPINNED: gettext_lazy("%(who)s removed a note from the session %(what)s."),
    Change.SESSION_ROLE_CHANGED: gettext_lazy("%(who)s changed the role of the session %(what)s."),
    Change.SESSION_SHARED: gettext_lazy("%(who)s shared the session %(what)s."),
    Change.SESSION_UNSHARED: gettext_lazy("%(who)s took a guest out of the session %(what)s."),
    Change.MEMORY_ADDED: gettext_lazy("%(who)s added the memory %(what)s."),
    Change.MEMORY_CORRECTED: gettext_lazy("%(who)s corrected the memory %(what)s."),
    Change.MEMORY_REMOVED: gettext_lazy("%(who)s removed the memory %(what)s."),
    Change.HOLD_PLACED: gettext_lazy("%(who)s placed a legal hold on %(what)s."),
    Change.HOLD_RELEASED: gettext_lazy("%(who)s released the legal hold on %(what)s."),
    Change.SESSION_ERASED: gettext_lazy("%(who)s erased the session %(what)s."),
    Change.PERSON_ERASED: gettext_lazy("%(who)s erased the content of %(what)s."),
    Change.WORKSPACE_CLOSED: gettext_lazy("%(who)s ordered the removal of the workspace %(what)s."),
    Change.WORKSPACE_REMOVED: gettext_lazy("%(who)s removed the workspace %(what)s."),
    Change.WORKSPACE_ABANDONED: gettext_lazy("%(who)s gave up on removing the workspace %(what)s."),
    Change.HOST_RELEASED: gettext_lazy("%(who)s released the sessions of the host %(what)s."),
    Change.CASE_SAVED: gettext_lazy("%(who)s saved the evaluation case %(what)s."),
    Change.CASE_CHANGED: gettext_lazy("%(who)s changed the evaluation case %(what)s."),
    Change.CASE_REMOVED: gettext_lazy("%(who)s removed the evaluation case %(what)s."),
    Change.EVALUATION_STARTED: gettext_lazy("%(who)s started an evaluation of %(what)s."),
    Change.SCHEDULE_RUN: gettext_lazy("%(who)s ran the schedule %(what)s by hand."),
    Change.SCHEDULE_PAUSED: gettext_lazy("%(who)s paused the schedule %(what)s."),
    Change.SCHEDULE_RESUMED: gettext_lazy("%(who)s resumed the schedule %(what)s."),
    Change.KEYS_ROTATED: gettext_lazy("%(who)s rotated the %(what)s."),
    Change.RESTORE_ACCEPTED: gettext_lazy("%(who)s accepted a restore that lost %(what)s."),
}


def sentence_of(entry: TrailEntry) -> str:
    who = entry.actor or _("The system")
    if entry.type == Change.USER_CHANGED and entry.actor and entry.actor.username == entry.subject:
        return _("%(who)s changed their own account.") % {"who": who}
    if entry.type in SENTENCES:
        return SENTENCES[Change(entry.type)] % {"who": who, "what": entry.subject}
    words = str(entry)  # The type's own label, and then the subject.
    return f"{who} {words[:1].lower()}{words[1:]}."


def note_of(entry: TrailEntry) -> str:
    """What an auditor would otherwise open the detail for."""
    if entry.type == Change.PAUSED:
        return str(entry.detail.get("reason", ""))
    if entry.type in (Change.SESSION_SHARED, Change.SESSION_UNSHARED):
        return _("Guest: %(name)s.") % {"name": entry.detail["user"]}
    if entry.type not in (Change.ROLES_CHANGED, Change.GROUPS_CHANGED):
        return ""
    wordings = {"added": _("Added: %(names)s."), "removed": _("Removed: %(names)s.")}
    return " ".join(
        words % {"names": ", ".join(names)}
        for key, words in wordings.items()
        if (names := entry.detail.get(key))
    )
