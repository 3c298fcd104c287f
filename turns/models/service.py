from django.db import models


class Service(models.Model):
    """What all workers share about one tool or provider: its circuit, and its latest calls."""

    name = models.CharField(
        primary_key=True, max_length=220, help_text="tool:NAME or provider:NAME"
    )
    failures = models.PositiveIntegerField(default=0, help_text="In a row.")
    failing_items = models.JSONField(default=list, help_text="The first few steps among them.")
    last_error = models.TextField(blank=True)

    allowance = models.PositiveIntegerField(
        null=True, blank=True, help_text="How many calls may run at once. None: any number."
    )
    opened_at = models.DateTimeField(null=True, blank=True)
    probe_at = models.DateTimeField(null=True, blank=True, help_text="No call starts before this.")
    failed_probes = models.PositiveIntegerField(default=0)

    starts = models.JSONField(default=list, help_text="Timestamps, for a tool that has a rate.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return in_words(self.name)

    @property
    def circuit(self) -> str:
        """One of closed, open and recovering."""
        if self.allowance is None:
            return "closed"
        return "open" if self.allowance == 1 else "recovering"


def in_words(source: str) -> str:
    """`tool:send_mail` as `the tool send_mail`."""
    return "all writes" if source == "all:writes" else f"the {source.replace(':', ' ', 1)}"
