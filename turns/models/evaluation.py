import uuid
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from approvals.models import User
from approvals.people.teams import in_teams_of
from tools.base import clock
from tools.base.states import one_of
from turns.models.agent import Agent, AgentVersion
from turns.models.replay import Script
from turns.models.turn import AgentTurn


class EvalSet(models.Model):
    """Cases of one agent that are run together."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="eval_sets")
    name = models.CharField(max_length=64)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "name"], name="eval_set_named_once")
        ]

    def __str__(self) -> str:
        return f"{self.agent.name}/{self.name}"


class EvalCase(models.Model):
    """A request, the record that answers its tools, and what the agent should do with it.

    Deleting it deletes its results, which quote it. A run holds none of its content.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    set = models.ForeignKey(EvalSet, models.PROTECT, related_name="cases")
    name = models.CharField(max_length=64)
    source_turn = models.ForeignKey(
        AgentTurn,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="eval_cases",
        help_text="The turn whose content it holds a copy of, with its session's earlier history.",
    )
    file = models.TextField(blank=True, help_text="Relative to the home. Empty: the console's own.")
    message = models.TextField(blank=True)
    input_text = models.TextField(default="{}")
    brief_text = models.TextField(blank=True)
    script_text = models.TextField(default="{}")
    expectations_text = models.TextField(default="{}")
    revision = models.PositiveIntegerField(
        default=1, help_text="Results are compared only within one."
    )
    author = models.ForeignKey(
        User, models.PROTECT, null=True, blank=True, related_name="+", help_text="None: a file."
    )
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["set", "name"], name="eval_case_named_once")]

    def __str__(self) -> str:
        return self.name

    @property
    def script(self) -> Script:
        return Script.model_validate_json(self.script_text)


class RunStatus(models.TextChoices):
    RUNNING = "running", _("Running")
    FINISHED = "finished", _("Finished")
    CANCELLED = "cancelled", _("Cancelled")


class RunQuerySet(models.QuerySet["EvalRun"]):
    def within_reach_of(self, user: User) -> Self:
        """Their teams'. The run of a draft is its author's alone, as the draft is."""
        return self.filter(
            in_teams_of(user, "set__agent__team"), Q(version__number__gt=0) | Q(actor=user)
        )


class EvalRun(models.Model):
    """One pass over a set, with one version of its agent."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    set = models.ForeignKey(EvalSet, models.PROTECT, related_name="runs")
    version = models.ForeignKey(AgentVersion, models.PROTECT, related_name="+")
    model = models.CharField(max_length=200, blank=True, help_text="In place of the version's.")
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    status = models.CharField(max_length=16, choices=RunStatus, default=RunStatus.RUNNING)
    case_count = models.PositiveIntegerField(help_text="At its start. Some may have gone since.")
    cancelled_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=clock.now)
    ended_at = models.DateTimeField(null=True, blank=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        constraints = [
            one_of("status", RunStatus, name="eval_run_status_known"),
            models.CheckConstraint(
                condition=Q(status="running", ended_at=None)
                | (~Q(status="running") & Q(ended_at__isnull=False)),
                name="eval_run_end_is_dated",
            ),
        ]
        indexes = [models.Index(fields=["set", "-created_at"], name="eval_run_newest")]

    def __str__(self) -> str:
        return self.reference

    @property
    def reference(self) -> str:
        return self.id.hex[:8].upper()

    @property
    def is_running(self) -> bool:
        return self.status == RunStatus.RUNNING


class Verdict(models.TextChoices):
    PENDING = "pending", _("Not judged yet")
    PASSED = "passed", _("Passed")
    FAILED = "failed", _("Failed")
    ERROR = "error", _("Could not run")
    CANCELLED = "cancelled", _("Cancelled")


JUDGED = (Verdict.PASSED, Verdict.FAILED)


class Trend(models.TextChoices):
    """A verdict beside the case's last one."""

    REGRESSED = "regressed", _("Regressed")
    STILL_FAILING = "still_failing", _("Still failing")
    FIXED = "fixed", _("Fixed")
    STILL_PASSING = "still_passing", _("Still passing")
    NEW = "new", _("New")


class EvalResult(models.Model):
    """How one case fared in one run."""

    run = models.ForeignKey(EvalRun, models.CASCADE, related_name="results")
    case = models.ForeignKey(EvalCase, models.CASCADE, related_name="results")
    revision = models.PositiveIntegerField(default=0, help_text="The case's, when it was judged.")
    replay = models.OneToOneField(
        AgentTurn, models.PROTECT, null=True, blank=True, related_name="eval_result"
    )
    verdict = models.CharField(max_length=16, choices=Verdict, default=Verdict.PENDING)
    findings = models.JSONField(default=list, blank=True, help_text="Sentences.")
    baseline = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The earlier result that it is compared with.",
    )
    trend = models.CharField(max_length=16, choices=Trend, blank=True)
    is_excused = models.BooleanField(
        default=False, help_text="It failed, is marked as known to, and has never passed."
    )
    cost = models.DecimalField(
        max_digits=15, decimal_places=8, null=True, blank=True, help_text="None: not known."
    )
    steps = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "case"], name="eval_result_once"),
            one_of("verdict", Verdict, name="eval_verdict_known"),
            models.CheckConstraint(
                condition=Q(verdict__in=["passed", "failed"]) | Q(trend="", is_excused=False),
                name="eval_only_judged_is_compared",
            ),
        ]

    def __str__(self) -> str:
        return self.get_verdict_display()

    @property
    def is_regression(self) -> bool:
        """Whatever the last run said, so that neither a first run nor a second hides a failure."""
        return self.verdict == Verdict.FAILED and not self.is_excused
