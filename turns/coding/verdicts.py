from django.db import models
from django.utils import translation
from django.utils.translation import gettext_lazy as _


class Verdict(models.TextChoices):
    """How a run came out, by exit codes and digests. No model has a say."""

    PASSED = "passed", _("The checks pass.")
    FAILED = "failed", _("The checks do not pass.")
    INTERRUPTED = "interrupted", _("A check did not run to its end, so nothing is proved.")
    UNCHECKED = "unchecked", _("No checks were given, so nothing shows that the change works.")
    UNCHANGED = "unchanged", _("No file was changed.")
    UNSETTLED = "unsettled", _("Files changed during or after the checks, so nothing is proved.")
    UNACCEPTED = "unaccepted", _("Changed dependencies were not accepted, so no check ran on them.")
    STOPPED = "stopped", _("The run stopped before it came to a verdict.")
    WORKING = "working", _("The run has not come to a verdict yet.")

    @property
    def sentence(self) -> str:
        """For what is stored."""
        with translation.override(None):
            return str(self.label)
