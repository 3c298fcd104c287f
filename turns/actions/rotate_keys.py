from approvals.audit.trail import record_change
from approvals.models import Change
from tools.base.secrets import rewrapped
from turns.models import SessionContext


def rewrap_sessions() -> int:
    """Sealed values stay as they are, so no hash changes. It is safe to stop and run again."""
    sessions = list(SessionContext.objects.values_list("pk", flat=True))
    for start in range(0, len(sessions), 500):
        some = SessionContext.objects.filter(pk__in=sessions[start : start + 500])
        for pk, key in some.values_list("pk", "wrapped_key"):
            unchanged = SessionContext.objects.filter(pk=pk, wrapped_key=key)  # Or it was erased.
            unchanged.update(wrapped_key=rewrapped(key))
    # Not translated: it is stored.
    record_change(Change.KEYS_ROTATED, "encryption keys", sessions=len(sessions))
    return len(sessions)
