import uuid
from decimal import Decimal

import django.db.models.deletion
import django.db.models.functions.datetime
from django.conf import settings
from django.db import migrations, models

import tools.base.clock
import tools.base.secrets
import turns.models.session


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("approvals", "0001_initial"),
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Agent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64, unique=True)),
                (
                    "source",
                    models.TextField(
                        blank=True,
                        help_text="Its file, relative to the home folder. Empty: the console's own.",
                    ),
                ),
                (
                    "is_draft",
                    models.BooleanField(default=False, help_text="It has had only trials."),
                ),
                (
                    "team",
                    models.ForeignKey(
                        blank=True,
                        help_text="None: it is open to everyone, by role.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="agents",
                        to="auth.group",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="SessionContext",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sessions",
                        to="turns.agent",
                    ),
                ),
                ("key", models.CharField(max_length=200)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sessions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "root",
                    models.ForeignKey(
                        blank=True,
                        help_text="For a task: the session in which a person asked for the work.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="task_sessions",
                        to="turns.sessioncontext",
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        blank=True, help_text="A file in the home's roles/.", max_length=64
                    ),
                ),
                ("salt", models.CharField(default=turns.models.session.new_salt, max_length=32)),
                (
                    "wrapped_key",
                    models.TextField(
                        default=tools.base.secrets.new_wrapped_key, help_text="Seals its secrets."
                    ),
                ),
                ("last_position", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                (
                    "erased_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="Since when it is closed, and its content blanked.",
                        null=True,
                    ),
                ),
                (
                    "erasure_id",
                    models.UUIDField(
                        blank=True, db_index=True, help_text="The order that closed it.", null=True
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("key", "agent"), name="session_key_unique")
                ],
            },
        ),
        migrations.CreateModel(
            name="AgentVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="versions",
                        to="turns.agent",
                    ),
                ),
                (
                    "number",
                    models.PositiveIntegerField(
                        help_text="0: it was made for a trial, and never published."
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("model", "Model-driven"), ("playbook", "Playbook")], max_length=16
                    ),
                ),
                ("description", models.TextField(blank=True)),
                ("prompt", models.TextField(blank=True)),
                ("model", models.CharField(blank=True, help_text="provider/model", max_length=200)),
                (
                    "fallback_model",
                    models.CharField(blank=True, help_text="For outages.", max_length=200),
                ),
                (
                    "role",
                    models.CharField(
                        blank=True, help_text="A file in the home's roles/.", max_length=64
                    ),
                ),
                ("tools", models.JSONField(blank=True, default=list)),
                (
                    "skills",
                    models.JSONField(blank=True, default=list, help_text="Names, or globs."),
                ),
                (
                    "output_schema_text",
                    models.TextField(blank=True, help_text="The JSON schema of its output."),
                ),
                (
                    "schema_text",
                    models.TextField(blank=True, help_text="The JSON schema of its form."),
                ),
                (
                    "fields_text",
                    models.TextField(
                        blank=True,
                        help_text="For a model, the fields that its schema was made from, as JSON.",
                    ),
                ),
                (
                    "limits_text",
                    models.TextField(default="{}", help_text="The limits that it sets, as JSON."),
                ),
                (
                    "owner_name",
                    models.CharField(
                        blank=True, help_text="Who answers for its turns.", max_length=150
                    ),
                ),
                ("code_digest", models.CharField(blank=True, max_length=64)),
                (
                    "team_name",
                    models.CharField(blank=True, help_text="Its team at the time.", max_length=150),
                ),
                (
                    "author",
                    models.ForeignKey(
                        blank=True,
                        help_text="None: a file.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                (
                    "based_on",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="The number of the version that its author began from, or 0.",
                    ),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("number__gt", 0)),
                        fields=("agent", "number"),
                        name="version_numbered_once",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("kind__in", ["model", "playbook"])),
                        name="version_kind_known",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("kind", "playbook"),
                            models.Q(("model", ""), _negated=True),
                            _connector="OR",
                        ),
                        name="version_has_model",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="AgentTurn",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="turns",
                        to="turns.sessioncontext",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="turns",
                        to="turns.agentversion",
                    ),
                ),
                (
                    "requester",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="turns",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "submitted_by",
                    models.ForeignKey(
                        help_text="The requester, or their proxy.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="submitted_turns",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        help_text="Who answers for it.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="owned_turns",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("message", models.TextField(blank=True)),
                ("input_text", models.TextField(default="{}")),
                ("brief_text", models.TextField(blank=True, help_text="A `Brief`, as JSON.")),
                (
                    "parent",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        help_text="For a task: the turn that started it. It has the id of that turn's step.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="children",
                        to="turns.agentturn",
                    ),
                ),
                (
                    "root",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        help_text="For a task: its farthest parent, whose budget it shares.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="descendants",
                        to="turns.agentturn",
                    ),
                ),
                ("depth", models.PositiveSmallIntegerField(default=0)),
                (
                    "is_replay",
                    models.BooleanField(default=False, help_text="Its tools answer from a record."),
                ),
                (
                    "was_restored",
                    models.BooleanField(
                        db_default=False,
                        default=False,
                        help_text="It may have gone on after a backup, so each of its writes needs a person.",
                    ),
                ),
                ("idempotency_key", models.CharField(blank=True, max_length=255)),
                ("submission_digest", models.CharField(blank=True, max_length=64)),
                (
                    "is_background",
                    models.BooleanField(
                        default=False,
                        help_text="Nobody is waiting at a screen, so it gets a smaller share.",
                    ),
                ),
                (
                    "lane",
                    models.CharField(
                        blank=True, help_text="Whose share of workers it uses.", max_length=48
                    ),
                ),
                (
                    "priority",
                    models.CharField(default="normal", help_text="Its agent's.", max_length=8),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                ("state_version", models.PositiveSmallIntegerField(default=1)),
                (
                    "position",
                    models.PositiveIntegerField(help_text="Its place in its session's queue."),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("created", "Queued"),
                            ("planned", "Ready"),
                            ("running", "Running"),
                            ("awaiting_approval", "Awaiting approval"),
                            ("waiting", "Waiting"),
                            ("needs_operator", "Needs an operator"),
                            ("completed", "Completed"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="created",
                        max_length=24,
                    ),
                ),
                (
                    "waiting_for",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("approval", "A reviewer's decision"),
                            ("retry", "Another attempt"),
                            ("operator", "An operator"),
                            ("evidence", "Evidence of what happened"),
                            ("timer", "A timer"),
                            ("answer", "An answer"),
                            ("signal", "A signal"),
                            ("task", "Its tasks"),
                            ("pause", "The end of a pause"),
                            ("outage", "The end of an outage"),
                            ("capacity", "Its turn to call a busy tool"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("done", "Done"),
                            ("partly_done", "Partly done"),
                            ("declined", "Declined"),
                            ("expired", "Expired"),
                            ("not_done", "Not done"),
                            ("unknown", "Outcome unknown"),
                        ],
                        max_length=16,
                    ),
                ),
                ("output_text", models.TextField(blank=True)),
                (
                    "error",
                    models.TextField(
                        blank=True, help_text="Why it failed, stopped or needs an operator."
                    ),
                ),
                ("error_code", models.CharField(blank=True, max_length=64)),
                (
                    "error_source",
                    models.CharField(
                        blank=True,
                        help_text="tool:NAME, provider:NAME or agent:NAME",
                        max_length=220,
                    ),
                ),
                (
                    "held_by",
                    models.CharField(
                        blank=True,
                        help_text="The pause, service or budget that it queues for.",
                        max_length=220,
                    ),
                ),
                (
                    "forgiven_through",
                    models.PositiveIntegerField(
                        default=0, help_text="Failures up to this item no longer count as repeats."
                    ),
                ),
                (
                    "failed_ordinal",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The item whose failure ended it, which a retry reopens.",
                        null=True,
                    ),
                ),
                (
                    "is_unreported",
                    models.BooleanField(
                        default=False,
                        help_text="It is a task, and its parent has yet to learn how it ended.",
                    ),
                ),
                ("cancel_requested_at", models.DateTimeField(blank=True, null=True)),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                ("updated_at", models.DateTimeField(default=tools.base.clock.now)),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                (
                    "cost",
                    models.DecimalField(
                        blank=True,
                        decimal_places=8,
                        default=Decimal("0"),
                        help_text="In US dollars. None once any call had no known price.",
                        max_digits=15,
                        null=True,
                    ),
                ),
                ("deadline", models.DateTimeField()),
                ("step_limit", models.PositiveIntegerField()),
                ("token_limit", models.PositiveBigIntegerField()),
                ("cost_limit", models.DecimalField(decimal_places=8, max_digits=15)),
                (
                    "due_at",
                    models.DateTimeField(
                        blank=True, help_text="Since when it wants a worker.", null=True
                    ),
                ),
                (
                    "rank",
                    models.BigIntegerField(
                        default=0, help_text="While it is due: the lowest goes first."
                    ),
                ),
                (
                    "host",
                    models.CharField(
                        blank=True,
                        help_text="While it is due: only this host's workers take it.",
                        max_length=80,
                    ),
                ),
                (
                    "wake_at",
                    models.DateTimeField(
                        blank=True, help_text="When it becomes due by itself.", null=True
                    ),
                ),
                ("lease_owner", models.CharField(blank=True, max_length=200)),
                ("lease_epoch", models.PositiveIntegerField(default=0)),
                ("lease_expires_at", models.DateTimeField(blank=True, null=True)),
                (
                    "lost_workers",
                    models.PositiveIntegerField(
                        default=0, help_text="Lost between steps, since the last step began."
                    ),
                ),
                ("last_seq", models.PositiveIntegerField(default=0)),
                (
                    "last_hash",
                    models.CharField(
                        default="0000000000000000000000000000000000000000000000000000000000000000",
                        max_length=64,
                    ),
                ),
            ],
            options={
                "verbose_name": "turn",
                "indexes": [
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)),
                        fields=["rank", "due_at"],
                        name="turn_due",
                    ),
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)),
                        fields=["lane", "rank"],
                        name="turn_due_in_lane",
                    ),
                    models.Index(
                        condition=models.Q(("wake_at__isnull", False)),
                        fields=["wake_at"],
                        name="turn_timer",
                    ),
                    models.Index(
                        condition=models.Q(("held_by__gt", "")),
                        fields=["held_by"],
                        name="turn_held",
                    ),
                    models.Index(
                        condition=models.Q(("is_unreported", True)),
                        fields=["parent"],
                        name="turn_unreported",
                    ),
                    models.Index(fields=["status", "-created_at"], name="turn_by_status"),
                    models.Index(fields=["requester", "-created_at"], name="turn_by_requester"),
                    models.Index(fields=["-created_at"], name="turn_newest"),
                    models.Index(
                        condition=models.Q(("ended_at", None)),
                        fields=["created_at"],
                        name="turn_unfinished",
                    ),
                    models.Index(
                        condition=models.Q(("parent__isnull", False)),
                        fields=["parent"],
                        name="turn_by_parent",
                    ),
                    models.Index(
                        condition=models.Q(("root__isnull", False)),
                        fields=["root"],
                        name="turn_by_root",
                    ),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "status__in",
                                [
                                    "created",
                                    "planned",
                                    "running",
                                    "awaiting_approval",
                                    "waiting",
                                    "needs_operator",
                                    "completed",
                                    "failed",
                                    "cancelled",
                                ],
                            )
                        ),
                        name="turn_status_known",
                    ),
                    models.UniqueConstraint(
                        fields=("session", "position"), name="turn_position_unique"
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(
                            ("status__in", ["created", "completed", "failed", "cancelled"]),
                            _negated=True,
                        ),
                        fields=("session",),
                        name="turn_one_active_a_session",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("idempotency_key", ""), _negated=True),
                        fields=("idempotency_key", "submitted_by"),
                        name="turn_submitted_once",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(
                                ("lease_expires_at__isnull", False),
                                ("status", "running"),
                                models.Q(("lease_owner", ""), _negated=True),
                            ),
                            models.Q(
                                models.Q(("status", "running"), _negated=True),
                                ("lease_expires_at__isnull", True),
                                ("lease_owner", ""),
                            ),
                            _connector="OR",
                        ),
                        name="turn_leased_only_while_running",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("due_at__isnull", False), ("status", "planned")),
                            models.Q(
                                models.Q(("status", "planned"), _negated=True),
                                ("due_at__isnull", True),
                            ),
                            _connector="OR",
                        ),
                        name="turn_due_only_while_planned",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(
                                ("ended_at__isnull", False),
                                ("status__in", ["completed", "failed", "cancelled"]),
                            ),
                            models.Q(
                                models.Q(
                                    ("status__in", ["completed", "failed", "cancelled"]),
                                    _negated=True,
                                ),
                                ("ended_at__isnull", True),
                            ),
                            _connector="OR",
                        ),
                        name="turn_end_is_dated",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="AgentEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="turns.agentturn",
                    ),
                ),
                ("seq", models.PositiveIntegerField()),
                ("type", models.CharField(max_length=32)),
                ("at", models.DateTimeField()),
                (
                    "actor",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        help_text="None: the system.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "data_text",
                    models.TextField(help_text="Ids, codes, numbers and digests. Never content."),
                ),
                (
                    "note",
                    models.TextField(
                        blank=True, help_text="A reason or message. Its digest is in the data."
                    ),
                ),
                ("previous_hash", models.CharField(max_length=64)),
                ("hash", models.CharField(max_length=64)),
            ],
            options={
                "ordering": ["seq"],
                "indexes": [
                    models.Index(
                        condition=models.Q(("actor__isnull", False)),
                        fields=["actor"],
                        name="event_by_actor",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("turn", "seq"), name="event_seq_unique"),
                    models.CheckConstraint(
                        condition=models.Q(("seq__gte", 1)), name="event_seq_from_one"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Artifact",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("media_type", models.CharField(max_length=100)),
                ("size", models.PositiveBigIntegerField()),
                (
                    "sha256",
                    models.CharField(
                        blank=True, db_index=True, help_text="Not of results.", max_length=64
                    ),
                ),
                ("content", models.BinaryField()),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                (
                    "turn",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="artifacts",
                        to="turns.agentturn",
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("result", "Result"),
                            ("file", "Attached file"),
                            ("preview", "Preview"),
                        ],
                        default="result",
                        max_length=16,
                    ),
                ),
                (
                    "digest",
                    models.CharField(help_text="Salted with its session's salt.", max_length=64),
                ),
                (
                    "expired_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="When its content was blanked, by age or by erasure.",
                        null=True,
                    ),
                ),
                (
                    "object_key",
                    models.CharField(
                        blank=True,
                        db_default="",
                        default="",
                        help_text="Empty: in the row.",
                        max_length=100,
                    ),
                ),
                (
                    "object_sha256",
                    models.CharField(blank=True, db_default="", default="", max_length=64),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("expired_at", None)),
                        fields=["created_at"],
                        name="artifact_kept",
                    ),
                    models.Index(
                        condition=models.Q(("expired_at", None), ("object_key", "")),
                        fields=["created_at"],
                        name="artifact_in_row",
                    ),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("role__in", ["result", "file", "preview"])),
                        name="artifact_role_known",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="AgentPlanItem",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="items",
                        to="turns.agentturn",
                    ),
                ),
                ("ordinal", models.PositiveIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("model", "Model call"),
                            ("tool", "Tool call"),
                            ("timer", "Timer"),
                            ("question", "Question"),
                            ("signal", "Wait for a signal"),
                            ("value", "Recorded value"),
                            ("prompt", "Prompt"),
                            ("compaction", "Compaction"),
                            ("task", "Task"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("planned", "Planned"),
                            ("proposed", "Proposed"),
                            ("running", "Running"),
                            ("committed", "Done"),
                            ("failed", "Failed"),
                            ("in_doubt", "Outcome unknown"),
                            ("rejected", "Rejected"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="planned",
                        max_length=16,
                    ),
                ),
                (
                    "proposed_by",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The ordinal of the model call that asked for it.",
                        null=True,
                    ),
                ),
                (
                    "recorded_as",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="In a replay: the recorded step that answered it.",
                        null=True,
                    ),
                ),
                ("tool", models.CharField(blank=True, max_length=64)),
                (
                    "mode",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("safe_readonly", "Read-only"),
                            ("confirm_once", "Confirm once"),
                            ("mutating", "Needs approval"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "is_untrusted",
                    models.BooleanField(default=False, help_text="Strangers may write its result."),
                ),
                ("summary", models.TextField(blank=True)),
                (
                    "proposed_text",
                    models.TextField(
                        blank=True, help_text="The arguments as the planner gave them."
                    ),
                ),
                (
                    "arguments_text",
                    models.TextField(blank=True, help_text="What runs: validated, and as edited."),
                ),
                (
                    "request",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="approvals.approvalrequest",
                    ),
                ),
                (
                    "grant",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        help_text="What permitted its latest attempt.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="items",
                        to="approvals.approvalgrant",
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                (
                    "failures",
                    models.PositiveIntegerField(
                        default=0, help_text="Counted against its retry bound."
                    ),
                ),
                ("lost_workers", models.PositiveIntegerField(default=0)),
                ("stale_requests", models.PositiveIntegerField(default=0, help_text="In a row.")),
                (
                    "retry_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="When the engine tries again. In doubt, None: it gave up.",
                        null=True,
                    ),
                ),
                (
                    "timeout_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="When its latest attempt, or its wait, runs out.",
                        null=True,
                    ),
                ),
                (
                    "doubted_since",
                    models.DateTimeField(
                        blank=True,
                        help_text="The start of an attempt whose outcome is still unknown.",
                        null=True,
                    ),
                ),
                (
                    "result_text",
                    models.TextField(
                        blank=True, help_text="JSON. A preview if there is an artifact."
                    ),
                ),
                (
                    "artifact",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="turns.artifact",
                    ),
                ),
                (
                    "error",
                    models.TextField(blank=True, help_text="On a committed item, a warning."),
                ),
                ("error_code", models.CharField(blank=True, max_length=64)),
                (
                    "ends_turn",
                    models.BooleanField(
                        default=False, help_text="No planner may catch this failure."
                    ),
                ),
                ("model", models.CharField(blank=True, max_length=200)),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                (
                    "cost",
                    models.DecimalField(blank=True, decimal_places=8, max_digits=15, null=True),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                (
                    "started_at",
                    models.DateTimeField(blank=True, help_text="Of its latest attempt.", null=True),
                ),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "ordering": ["ordinal"],
                "indexes": [
                    models.Index(
                        condition=models.Q(("status", "in_doubt")),
                        fields=["started_at"],
                        name="item_in_doubt",
                    ),
                    models.Index(
                        condition=models.Q(("status", "running")),
                        fields=["tool"],
                        name="item_running",
                    ),
                    models.Index(fields=["tool", "started_at"], name="item_by_tool"),
                    models.Index(
                        condition=models.Q(("status__in", ["failed", "in_doubt"])),
                        fields=["tool", "-created_at"],
                        name="item_in_trouble",
                    ),
                    models.Index(
                        condition=models.Q(("ended_at", None)),
                        fields=["turn"],
                        name="item_unsettled",
                    ),
                    models.Index(
                        condition=models.Q(("request__isnull", False)),
                        fields=["request"],
                        name="item_by_request",
                    ),
                    models.Index(
                        condition=models.Q(("grant__isnull", False)),
                        fields=["grant"],
                        name="item_by_grant",
                    ),
                    models.Index(
                        condition=models.Q(("artifact__isnull", False)),
                        fields=["artifact"],
                        name="item_by_artifact",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("turn", "ordinal"), name="item_ordinal_unique"),
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "kind__in",
                                [
                                    "model",
                                    "tool",
                                    "timer",
                                    "question",
                                    "signal",
                                    "value",
                                    "prompt",
                                    "compaction",
                                    "task",
                                ],
                            )
                        ),
                        name="item_kind_known",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "status__in",
                                [
                                    "planned",
                                    "proposed",
                                    "running",
                                    "committed",
                                    "failed",
                                    "in_doubt",
                                    "rejected",
                                    "cancelled",
                                ],
                            )
                        ),
                        name="item_status_known",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("mode__in", ["mutating", "confirm_once"]), _negated=True),
                            models.Q(
                                ("status__in", ["running", "committed", "in_doubt"]), _negated=True
                            ),
                            ("grant__isnull", False),
                            _connector="OR",
                        ),
                        name="item_write_has_grant",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("status", "proposed"), _negated=True),
                            ("request__isnull", False),
                            _connector="OR",
                        ),
                        name="item_proposal_has_request",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("status", "running"),
                            models.Q(("doubted_since__isnull", False), ("status", "in_doubt")),
                            models.Q(
                                models.Q(("status", "in_doubt"), _negated=True),
                                ("doubted_since", None),
                            ),
                            _connector="OR",
                        ),
                        name="item_doubt_is_dated",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("mode", "mutating")),
                        fields=("grant",),
                        name="item_grant_used_once",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="AgentTotals",
            fields=[
                (
                    "agent",
                    models.OneToOneField(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="turns.agent",
                    ),
                ),
                (
                    "counts",
                    models.JSONField(
                        default=dict, help_text="Whole numbers, by NAME or NAME:LABEL."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BackgroundJob",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("title", models.CharField(max_length=200)),
                (
                    "handler",
                    models.CharField(help_text="The dotted path of a function.", max_length=200),
                ),
                ("arguments_text", models.TextField(default="{}")),
                (
                    "actor",
                    models.ForeignKey(
                        blank=True,
                        help_text="Who asked for it.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "lane",
                    models.CharField(
                        blank=True,
                        help_text="For routine work. Jobs of one lane run one at a time, and leave no row behind.",
                        max_length=32,
                    ),
                ),
                (
                    "host",
                    models.CharField(
                        blank=True, help_text="Only its workers take the job.", max_length=80
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("completed", "Completed"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=16,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("done", models.PositiveBigIntegerField(default=0)),
                ("total", models.PositiveBigIntegerField(blank=True, null=True)),
                (
                    "report_text",
                    models.TextField(default="[]", help_text="JSON: a row for each thing it did."),
                ),
                ("result_text", models.TextField(blank=True)),
                ("error", models.TextField(blank=True)),
                (
                    "due_at",
                    models.DateTimeField(blank=True, default=tools.base.clock.now, null=True),
                ),
                ("lease_owner", models.CharField(blank=True, max_length=200)),
                ("lease_epoch", models.PositiveIntegerField(default=0)),
                ("lease_expires_at", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["status", "due_at"], name="job_due"),
                    models.Index(fields=["lane"], name="job_by_lane"),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("status__in", ["queued", "running", "completed", "failed"])
                        ),
                        name="job_status_known",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("lease_expires_at__isnull", False), ("status", "running")),
                            models.Q(
                                models.Q(("status", "running"), _negated=True),
                                ("lease_expires_at__isnull", True),
                            ),
                            _connector="OR",
                        ),
                        name="job_leased_only_while_running",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(
                            ("status", "running"), models.Q(("lane", ""), _negated=True)
                        ),
                        fields=("lane",),
                        name="job_one_running_a_lane",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="batches",
                        to="turns.agent",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        blank=True,
                        help_text="What was previewed. None for a draft.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="turns.agentversion",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="batches",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("file_name", models.CharField(max_length=200)),
                ("file_digest", models.CharField(max_length=64)),
                ("choices_text", models.TextField(help_text="JSON: how the file is read.")),
                ("headings_text", models.TextField(default="[]")),
                ("preview_digest", models.CharField(blank=True, max_length=64)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("feeding", "Feeding"),
                            ("fed", "Fed"),
                            ("stopped", "Stopped"),
                            ("cancelling", "Cancelling"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="draft",
                        max_length=16,
                    ),
                ),
                (
                    "stop_cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("role_lost", "Its owner no longer has the staff role."),
                            (
                                "agent_gone",
                                "The agent was removed, or its owner may no longer use it.",
                            ),
                            ("agent_changed", "The agent changed after the preview."),
                            (
                                "restored",
                                "A backup was restored, and the remaining rows may have run since.",
                            ),
                            (
                                "fault",
                                "Something went wrong on our side. The cause is in the workers' log.",
                            ),
                        ],
                        max_length=16,
                    ),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                (
                    "fed_at",
                    models.DateTimeField(
                        default=tools.base.clock.now, help_text="Batches take turns by it."
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "batches",
                "indexes": [models.Index(fields=["state", "fed_at"], name="batch_by_state")],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "state__in",
                                ["draft", "feeding", "fed", "stopped", "cancelling", "cancelled"],
                            )
                        ),
                        name="batch_state_known",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("state", "draft"),
                            models.Q(("started_at__isnull", False), ("version__isnull", False)),
                            _connector="OR",
                        ),
                        name="batch_pinned_once_started",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="BatchEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="entries",
                        to="turns.batch",
                    ),
                ),
                (
                    "verb",
                    models.CharField(
                        choices=[
                            ("started", "Started"),
                            ("retried", "Retried"),
                            ("cancelled", "Cancelled"),
                            ("stopped", "Stopped"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "actor",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "stop_cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("role_lost", "Its owner no longer has the staff role."),
                            (
                                "agent_gone",
                                "The agent was removed, or its owner may no longer use it.",
                            ),
                            ("agent_changed", "The agent changed after the preview."),
                            (
                                "restored",
                                "A backup was restored, and the remaining rows may have run since.",
                            ),
                            (
                                "fault",
                                "Something went wrong on our side. The cause is in the workers' log.",
                            ),
                        ],
                        max_length=16,
                    ),
                ),
                ("row_count", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
            ],
            options={
                "verbose_name_plural": "batch entries",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="BatchFile",
            fields=[
                (
                    "batch",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="file",
                        serialize=False,
                        to="turns.batch",
                    ),
                ),
                ("sheets", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="BatchRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rows",
                        to="turns.batch",
                    ),
                ),
                ("number", models.PositiveIntegerField(help_text="In the person's file.")),
                ("cells_text", models.TextField(help_text="JSON: what the file said.")),
                ("message", models.TextField(blank=True)),
                ("input_text", models.TextField(blank=True)),
                (
                    "fingerprint",
                    models.CharField(
                        blank=True,
                        help_text="The same for the same task, however it was spelt.",
                        max_length=64,
                    ),
                ),
                (
                    "key",
                    models.UUIDField(
                        default=uuid.uuid4,
                        help_text="Gives the session and idempotency key of its next turn.",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("invalid", "Invalid"),
                            ("skipped", "Skipped"),
                            ("waiting", "Waiting"),
                            ("resuming", "Resuming"),
                            ("submitted", "Submitted"),
                            ("refused", "Refused"),
                            ("cancelled", "Cancelled"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "error",
                    models.TextField(
                        blank=True, help_text="Why it has no turn, or was not retried."
                    ),
                ),
                (
                    "turn",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="batch_row",
                        to="turns.agentturn",
                    ),
                ),
                (
                    "retried_in",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="turns.batchentry",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["batch", "state", "number"], name="batch_row_by_state"),
                    models.Index(fields=["fingerprint"], name="batch_row_by_fingerprint"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("batch", "number"), name="batch_row_once"),
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "state__in",
                                [
                                    "invalid",
                                    "skipped",
                                    "waiting",
                                    "resuming",
                                    "submitted",
                                    "refused",
                                    "cancelled",
                                ],
                            )
                        ),
                        name="batch_row_state_known",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("state", "waiting"),
                            models.Q(
                                ("state__in", ["submitted", "resuming"]), ("turn__isnull", False)
                            ),
                            models.Q(
                                models.Q(("state__in", ["submitted", "resuming"]), _negated=True),
                                ("turn", None),
                            ),
                            _connector="OR",
                        ),
                        name="batch_row_has_turn_once_submitted",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Callback",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="callbacks",
                        to="turns.agentturn",
                    ),
                ),
                (
                    "name",
                    models.CharField(help_text="Of its table in the settings.", max_length=32),
                ),
                (
                    "ending",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="turns.agentevent",
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "Awaiting the turn"),
                            ("queued", "Queued"),
                            ("sent", "Sent"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                (
                    "attempts",
                    models.PositiveIntegerField(default=0, help_text="Since it was last queued."),
                ),
                (
                    "error",
                    models.TextField(
                        blank=True, help_text="In our words. It quotes no answer and no URL."
                    ),
                ),
                (
                    "job_id",
                    models.UUIDField(
                        blank=True, help_text="The one job that may send it.", null=True
                    ),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                ("queued_at", models.DateTimeField(blank=True, null=True)),
                ("due_at", models.DateTimeField(blank=True, null=True)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["-created_at"], name="callback_newest"),
                    models.Index(fields=["status", "-created_at"], name="callback_by_status"),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("status__in", ["waiting", "queued", "sent", "failed"])),
                        name="callback_status_known",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("ending", None), ("status", "waiting")),
                            models.Q(
                                models.Q(("status", "waiting"), _negated=True),
                                ("ending__isnull", False),
                            ),
                            _connector="OR",
                        ),
                        name="callback_waits_for_an_ending",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="CallerSpan",
            fields=[
                (
                    "turn",
                    models.OneToOneField(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="turns.agentturn",
                    ),
                ),
                ("trace_id", models.CharField(max_length=32)),
                ("span_id", models.CharField(max_length=16)),
            ],
        ),
        migrations.CreateModel(
            name="CountedUsage",
            fields=[
                (
                    "turn",
                    models.OneToOneField(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="turns.agentturn",
                    ),
                ),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                (
                    "cost",
                    models.BigIntegerField(
                        blank=True,
                        default=0,
                        help_text="In parts of a dollar. None: no known price.",
                        null=True,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DailySpend",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="spending",
                        to="turns.agent",
                    ),
                ),
                ("day", models.DateField()),
                (
                    "cost",
                    models.DecimalField(decimal_places=8, default=Decimal("0"), max_digits=15),
                ),
                (
                    "raised_to",
                    models.DecimalField(
                        blank=True,
                        decimal_places=8,
                        help_text="For this day alone.",
                        max_digits=15,
                        null=True,
                    ),
                ),
                (
                    "raised_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("agent", "day"), name="spend_one_a_day")
                ],
            },
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("review", "Review"),
                            ("reminder", "Reminder"),
                            ("decision", "Decision"),
                            ("failure", "Failure"),
                            ("unknown_outcome", "Unknown outcome"),
                            ("question", "Question"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "event",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="turns.agentevent",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="turns.agentplanitem",
                    ),
                ),
                (
                    "request",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="approvals.approvalrequest",
                    ),
                ),
                (
                    "is_sorted",
                    models.BooleanField(
                        default=False, help_text="It has been put into its deliveries."
                    ),
                ),
                ("created_at", models.DateTimeField(db_index=True, default=tools.base.clock.now)),
            ],
            options={
                "ordering": ["id"],
                "indexes": [
                    models.Index(
                        condition=models.Q(("is_sorted", False)), fields=["id"], name="notice_new"
                    )
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "kind__in",
                                [
                                    "review",
                                    "reminder",
                                    "decision",
                                    "failure",
                                    "unknown_outcome",
                                    "question",
                                ],
                            )
                        ),
                        name="notice_kind_known",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("channel", models.CharField(max_length=64)),
                (
                    "recipient",
                    models.ForeignKey(
                        blank=True,
                        help_text="None: shared.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("is_test", models.BooleanField(default=False)),
                (
                    "about",
                    models.CharField(help_text="How many notices of each kind.", max_length=200),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("sent", "Sent"),
                            ("failed", "Failed"),
                            ("dropped", "Dropped"),
                        ],
                        default="queued",
                        max_length=16,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                (
                    "in_outage",
                    models.BooleanField(
                        default=False, help_text="It waits for its channel to return."
                    ),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                (
                    "queued_at",
                    models.DateTimeField(
                        default=tools.base.clock.now, help_text="Retries are counted from here."
                    ),
                ),
                (
                    "due_at",
                    models.DateTimeField(blank=True, default=tools.base.clock.now, null=True),
                ),
                ("ended_at", models.DateTimeField(blank=True, db_index=True, null=True)),
                (
                    "notices",
                    models.ManyToManyField(
                        blank=True, related_name="deliveries", to="turns.notice"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
                "indexes": [
                    models.Index(
                        condition=models.Q(("status", "queued")),
                        fields=["due_at"],
                        name="delivery_due",
                    ),
                    models.Index(fields=["-created_at"], name="delivery_newest"),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("status__in", ["queued", "sent", "failed", "dropped"])),
                        name="delivery_status_known",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("due_at__isnull", False), ("status", "queued")),
                            models.Q(
                                models.Q(("status", "queued"), _negated=True),
                                ("due_at__isnull", True),
                            ),
                            _connector="OR",
                        ),
                        name="delivery_due_only_while_queued",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Draft",
            fields=[
                (
                    "turn",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="draft",
                        serialize=False,
                        to="turns.agentturn",
                    ),
                ),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Erasure",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="turns.sessioncontext",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("reason", models.TextField(blank=True, help_text="It is kept for good.")),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                (
                    "actor",
                    models.ForeignKey(
                        blank=True,
                        help_text="None: the system.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "is_expiry",
                    models.BooleanField(
                        default=False, help_text="The session outlived its lifetime."
                    ),
                ),
                (
                    "entry",
                    models.PositiveBigIntegerField(help_text="The trail entry that records it."),
                ),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("finished_at", None)),
                        fields=["created_at"],
                        name="erasure_unfinished",
                    )
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("person__isnull", False), ("session", None)),
                            models.Q(("person", None), ("session__isnull", False)),
                            _connector="OR",
                        ),
                        name="erasure_has_one_subject",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="EvalSet",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="eval_sets",
                        to="turns.agent",
                    ),
                ),
                ("name", models.CharField(max_length=64)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("agent", "name"), name="eval_set_named_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="EvalCase",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="cases",
                        to="turns.evalset",
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                (
                    "source_turn",
                    models.ForeignKey(
                        blank=True,
                        help_text="The turn whose content it holds a copy of, with its session's earlier history.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="eval_cases",
                        to="turns.agentturn",
                    ),
                ),
                (
                    "file",
                    models.TextField(
                        blank=True, help_text="Relative to the home. Empty: the console's own."
                    ),
                ),
                ("message", models.TextField(blank=True)),
                ("input_text", models.TextField(default="{}")),
                ("brief_text", models.TextField(blank=True)),
                ("script_text", models.TextField(default="{}")),
                ("expectations_text", models.TextField(default="{}")),
                (
                    "revision",
                    models.PositiveIntegerField(
                        default=1, help_text="Results are compared only within one."
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        blank=True,
                        help_text="None: a file.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("set", "name"), name="eval_case_named_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="EvalRun",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to="turns.evalset",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="turns.agentversion",
                    ),
                ),
                (
                    "model",
                    models.CharField(
                        blank=True, help_text="In place of the version's.", max_length=200
                    ),
                ),
                (
                    "actor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("finished", "Finished"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="running",
                        max_length=16,
                    ),
                ),
                (
                    "case_count",
                    models.PositiveIntegerField(
                        help_text="At its start. Some may have gone since."
                    ),
                ),
                (
                    "cancelled_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "indexes": [models.Index(fields=["set", "-created_at"], name="eval_run_newest")],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("status__in", ["running", "finished", "cancelled"])),
                        name="eval_run_status_known",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("ended_at", None), ("status", "running")),
                            models.Q(
                                models.Q(("status", "running"), _negated=True),
                                ("ended_at__isnull", False),
                            ),
                            _connector="OR",
                        ),
                        name="eval_run_end_is_dated",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="EvalResult",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="turns.evalrun",
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="turns.evalcase",
                    ),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(
                        default=0, help_text="The case's, when it was judged."
                    ),
                ),
                (
                    "replay",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="eval_result",
                        to="turns.agentturn",
                    ),
                ),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("pending", "Not judged yet"),
                            ("passed", "Passed"),
                            ("failed", "Failed"),
                            ("error", "Could not run"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("findings", models.JSONField(blank=True, default=list, help_text="Sentences.")),
                (
                    "baseline",
                    models.ForeignKey(
                        blank=True,
                        help_text="The earlier result that it is compared with.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="turns.evalresult",
                    ),
                ),
                (
                    "trend",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("regressed", "Regressed"),
                            ("still_failing", "Still failing"),
                            ("fixed", "Fixed"),
                            ("still_passing", "Still passing"),
                            ("new", "New"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "is_excused",
                    models.BooleanField(
                        default=False,
                        help_text="It failed, is marked as known to, and has never passed.",
                    ),
                ),
                (
                    "cost",
                    models.DecimalField(
                        blank=True,
                        decimal_places=8,
                        help_text="None: not known.",
                        max_digits=15,
                        null=True,
                    ),
                ),
                ("steps", models.PositiveIntegerField(default=0)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("run", "case"), name="eval_result_once"),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("verdict__in", ["pending", "passed", "failed", "error", "cancelled"])
                        ),
                        name="eval_verdict_known",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("verdict__in", ["passed", "failed"]),
                            models.Q(("is_excused", False), ("trend", "")),
                            _connector="OR",
                        ),
                        name="eval_only_judged_is_compared",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="EventCursor",
            fields=[
                ("reader", models.CharField(max_length=16, primary_key=True, serialize=False)),
                (
                    "round",
                    models.PositiveBigIntegerField(
                        default=0, help_text="It fences out a slower reader."
                    ),
                ),
                ("last_event", models.BigIntegerField(default=0)),
                (
                    "gaps",
                    models.JSONField(
                        default=list,
                        help_text="Ids passed over, which may yet commit: [first, last, wait until].",
                    ),
                ),
                (
                    "resting_until",
                    models.DateTimeField(blank=True, help_text="After a failure.", null=True),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FigureBookmark",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "round",
                    models.PositiveBigIntegerField(
                        default=0, help_text="It fences out a slower reader."
                    ),
                ),
                ("last_event", models.BigIntegerField(default=0)),
                (
                    "gaps",
                    models.JSONField(
                        default=list,
                        help_text="Ids passed over, which may yet commit: [first, last, wait until].",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ItemRequest",
            fields=[
                (
                    "request",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="link",
                        serialize=False,
                        to="approvals.approvalrequest",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="links",
                        to="turns.agentplanitem",
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="links",
                        to="turns.agentturn",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="KeyRecord",
            fields=[
                ("kind", models.CharField(max_length=16, primary_key=True, serialize=False)),
                ("fingerprints", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="LegalHold",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="turns.sessioncontext",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("reason", models.TextField(blank=True, help_text="It is kept for good.")),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                (
                    "placed_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "released_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("released_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("person__isnull", False), ("session", None)),
                            models.Q(("person", None), ("session__isnull", False)),
                            _connector="OR",
                        ),
                        name="hold_has_one_subject",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="memories",
                        to="turns.agent",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        help_text="None: every session of the agent can recall it.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="memories",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("text", models.TextField()),
                (
                    "folded_text",
                    models.TextField(help_text="Without case and accents, for searches."),
                ),
                ("is_private", models.BooleanField(default=False)),
                ("is_untrusted", models.BooleanField(default=False)),
                (
                    "author",
                    models.ForeignKey(
                        help_text="The requester or editor behind its present text.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="written_memories",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "source_turn",
                    models.ForeignKey(
                        blank=True,
                        help_text="The turn that first wrote it. None: a person did.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="memories",
                        to="turns.agentturn",
                    ),
                ),
                (
                    "is_corrected",
                    models.BooleanField(default=False, help_text="A person has changed its text."),
                ),
                ("revision", models.PositiveIntegerField(default=1)),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                (
                    "written_at",
                    models.DateTimeField(
                        default=tools.base.clock.now, help_text="Of its present text."
                    ),
                ),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["agent", "user"], name="memory_by_scope"),
                    models.Index(
                        condition=models.Q(("expires_at__isnull", False)),
                        fields=["expires_at"],
                        name="memory_expiring",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="MutedKind",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("review", "Review"),
                            ("reminder", "Reminder"),
                            ("decision", "Decision"),
                            ("failure", "Failure"),
                            ("unknown_outcome", "Unknown outcome"),
                            ("question", "Question"),
                        ],
                        max_length=16,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("user", "kind"), name="kind_muted_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Pause",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "scope",
                    models.CharField(
                        choices=[("writes", "All writes"), ("tool", "Tool"), ("agent", "Agent")],
                        max_length=16,
                    ),
                ),
                (
                    "name",
                    models.CharField(blank=True, help_text="Of the tool or agent.", max_length=64),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "paused_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                (
                    "resumed_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("resumed_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "ordering": ["-created_at"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("scope__in", ["writes", "tool", "agent"])),
                        name="pause_scope_known",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("resumed_at", None)),
                        fields=("scope", "name"),
                        name="pause_one_in_force",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="PinnedNote",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="notes",
                        to="turns.sessioncontext",
                    ),
                ),
                ("text", models.TextField()),
                (
                    "author",
                    models.ForeignKey(
                        blank=True,
                        help_text="None: a playbook.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
            ],
            options={
                "ordering": ["created_at", "id"],
            },
        ),
        migrations.CreateModel(
            name="PlaceLabel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "place",
                    models.CharField(help_text="A digest of where the files are.", max_length=64),
                ),
                ("label", models.CharField(max_length=16)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("place", "label"), name="place_label_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="question",
                        to="turns.agentplanitem",
                    ),
                ),
                (
                    "assignee",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="questions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("text", models.TextField()),
                (
                    "schema_text",
                    models.TextField(
                        help_text="The JSON schema of an object with one key: answer."
                    ),
                ),
                ("answer_text", models.TextField(blank=True, help_text="The answer, as JSON.")),
                (
                    "refusal",
                    models.TextField(blank=True, help_text="Why the last answer would not do."),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
            ],
        ),
        migrations.CreateModel(
            name="ReadTurn",
            fields=[
                (
                    "turn",
                    models.OneToOneField(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="turns.agentturn",
                    ),
                ),
                ("seq", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Reading",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="turns.agentturn",
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="turns.agent",
                    ),
                ),
                ("measure", models.CharField(max_length=16)),
                (
                    "seq",
                    models.PositiveIntegerField(
                        help_text="Of the event that dates it. 0 if none does."
                    ),
                ),
                ("at", models.DateTimeField()),
                ("kind", models.CharField(blank=True, max_length=16)),
                (
                    "value",
                    models.BigIntegerField(
                        blank=True,
                        help_text="Whole, so that sums stay exact as readings come and go.",
                        null=True,
                    ),
                ),
                (
                    "parts_text",
                    models.TextField(blank=True, help_text="The value's parts, as JSON."),
                ),
                (
                    "item",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="turns.agentplanitem",
                    ),
                ),
                (
                    "request",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="approvals.approvalrequest",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["measure", "at", "agent", "kind"], name="reading_by_time")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("turn", "measure", "seq"), name="reading_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="ReplacedTurn",
            fields=[
                (
                    "turn",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="turns.agentturn",
                    ),
                ),
                (
                    "row",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replaced",
                        to="turns.batchrow",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Replay",
            fields=[
                (
                    "turn",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="replay",
                        serialize=False,
                        to="turns.agentturn",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        blank=True,
                        help_text="The turn whose content it holds a copy of.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replays",
                        to="turns.agentturn",
                    ),
                ),
                (
                    "from_ordinal",
                    models.PositiveIntegerField(
                        default=1,
                        help_text="The model's replies before this step of the source are kept.",
                    ),
                ),
                ("script_text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="RequestPreview",
            fields=[
                (
                    "request",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="preview",
                        serialize=False,
                        to="approvals.approvalrequest",
                    ),
                ),
                (
                    "text",
                    models.TextField(
                        help_text="JSON. Its digest is in the event that opened the request."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RetentionLock",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="retention_one_lock")
                ],
            },
        ),
        migrations.CreateModel(
            name="Schedule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=32, unique=True)),
                (
                    "digest",
                    models.CharField(
                        blank=True,
                        help_text="Of the table in force. Empty: there is none.",
                        max_length=64,
                    ),
                ),
                ("cron", models.TextField(blank=True)),
                ("time_zone", models.CharField(blank=True, max_length=64)),
                (
                    "loaded_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="When the newest scheduler with that table started.",
                        null=True,
                    ),
                ),
                (
                    "tended_at",
                    models.DateTimeField(
                        default=tools.base.clock.now,
                        help_text="When a scheduler with that table last showed life.",
                    ),
                ),
                (
                    "next_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="The first slot that has no run. None while it is paused.",
                        null=True,
                    ),
                ),
                ("paused_at", models.DateTimeField(blank=True, null=True)),
                (
                    "paused_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("paused_at", None), ("next_at", None), _connector="OR"),
                        name="schedule_paused_has_no_slot",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="ScheduleRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "schedule",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to="turns.schedule",
                    ),
                ),
                (
                    "agent_name",
                    models.CharField(
                        help_text="Its team decides who sees this row.", max_length=64
                    ),
                ),
                (
                    "slot",
                    models.DateTimeField(
                        blank=True, help_text="None: a person asked for it.", null=True
                    ),
                ),
                (
                    "until",
                    models.DateTimeField(
                        blank=True,
                        help_text="It also stands for every later slot before this time.",
                        null=True,
                    ),
                ),
                (
                    "actor",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        blank=True, help_text="The actor's idempotency key.", max_length=255
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("started", "Started"),
                            ("skipped", "Skipped"),
                            ("failed", "Could not start"),
                        ],
                        default="queued",
                        max_length=16,
                    ),
                ),
                (
                    "code",
                    models.CharField(
                        blank=True, help_text="A `Skip`, or a refusal's code.", max_length=64
                    ),
                ),
                ("error", models.TextField(blank=True)),
                (
                    "turn",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="schedule_run",
                        to="turns.agentturn",
                    ),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["schedule", "-id"], name="schedule_run_newest"),
                    models.Index(
                        condition=models.Q(("status", "queued")),
                        fields=["schedule"],
                        name="schedule_run_queued",
                    ),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("status__in", ["queued", "started", "skipped", "failed"])
                        ),
                        name="schedule_run_status_known",
                    ),
                    models.UniqueConstraint(
                        fields=("schedule", "slot"), name="schedule_slot_runs_once"
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("key", ""), _negated=True),
                        fields=("schedule", "actor", "key"),
                        name="schedule_run_asked_once",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("status", "started"), ("turn__isnull", False)),
                            models.Q(
                                models.Q(("status", "started"), _negated=True), ("turn", None)
                            ),
                            _connector="OR",
                        ),
                        name="schedule_run_started_has_a_turn",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="SentPrompt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="prompts",
                        to="turns.sessioncontext",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="prompts",
                        to="turns.agentplanitem",
                    ),
                ),
                ("attempt", models.PositiveIntegerField()),
                (
                    "base",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="turns.sentprompt",
                    ),
                ),
                (
                    "first",
                    models.BigIntegerField(
                        blank=True, help_text="The id of its farthest base.", null=True
                    ),
                ),
                (
                    "head_text",
                    models.TextField(
                        blank=True, help_text="Model, system, tools. Empty: its base's."
                    ),
                ),
                ("head_digest", models.CharField(max_length=64)),
                (
                    "parts_text",
                    models.TextField(
                        blank=True, help_text="The messages that it adds, one a line."
                    ),
                ),
                (
                    "parts",
                    models.PositiveIntegerField(help_text="How many there are, with its bases'."),
                ),
                ("parts_digest", models.CharField(max_length=64)),
                ("options_text", models.TextField()),
            ],
            options={
                "indexes": [models.Index(fields=["session", "-id"], name="prompt_latest")],
                "constraints": [
                    models.UniqueConstraint(fields=("item", "attempt"), name="prompt_sent_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Service",
            fields=[
                (
                    "name",
                    models.CharField(
                        help_text="tool:NAME or provider:NAME",
                        max_length=220,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("failures", models.PositiveIntegerField(default=0, help_text="In a row.")),
                (
                    "failing_items",
                    models.JSONField(default=list, help_text="The first few steps among them."),
                ),
                ("last_error", models.TextField(blank=True)),
                (
                    "allowance",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="How many calls may run at once. None: any number.",
                        null=True,
                    ),
                ),
                ("opened_at", models.DateTimeField(blank=True, null=True)),
                (
                    "probe_at",
                    models.DateTimeField(
                        blank=True, help_text="No call starts before this.", null=True
                    ),
                ),
                ("failed_probes", models.PositiveIntegerField(default=0)),
                (
                    "starts",
                    models.JSONField(
                        default=list, help_text="Timestamps, for a tool that has a rate."
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="SessionLabel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="labels",
                        to="turns.sessioncontext",
                    ),
                ),
                (
                    "label",
                    models.CharField(
                        choices=[
                            ("private", "Reads private data"),
                            ("untrusted", "Reads untrusted content"),
                            ("external", "Reaches outside"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="turns.agentplanitem",
                    ),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("session", "label"), name="label_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="SessionMember",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="turns.sessioncontext",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("user", "session"), name="member_unique")
                ],
            },
        ),
        migrations.CreateModel(
            name="SessionWorkspace",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "session",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="workspace",
                        to="turns.sessioncontext",
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        blank=True, help_text="Its table. Blank: it has none.", max_length=32
                    ),
                ),
                (
                    "changes_text",
                    models.TextField(default="{}", help_text="To that table, for this session."),
                ),
                (
                    "destination",
                    models.TextField(help_text="Its connector and address, as they were at first."),
                ),
                (
                    "is_shared",
                    models.BooleanField(default=False, help_text="Its files outlast the session."),
                ),
                (
                    "handle",
                    models.TextField(blank=True, help_text="What its connector knows it by."),
                ),
                (
                    "place",
                    models.CharField(
                        blank=True, db_index=True, help_text="Of its labels.", max_length=64
                    ),
                ),
                (
                    "site",
                    models.CharField(
                        blank=True, help_text="The var/ of a local one.", max_length=32
                    ),
                ),
                (
                    "machine",
                    models.CharField(
                        blank=True, help_text="Where that var/ then was.", max_length=100
                    ),
                ),
                (
                    "host",
                    models.CharField(
                        blank=True,
                        help_text="Only its workers take the session's turns.",
                        max_length=80,
                    ),
                ),
                ("base_commit", models.CharField(blank=True, max_length=64)),
                ("preparer", models.CharField(blank=True, help_text="A process.", max_length=200)),
                ("preparing_until", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                ("ready_at", models.DateTimeField(blank=True, null=True)),
                ("used_at", models.DateTimeField(default=tools.base.clock.now)),
                (
                    "closed_at",
                    models.DateTimeField(
                        blank=True, help_text="Its removal was ordered.", null=True
                    ),
                ),
                (
                    "cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("lifetime", "Its lifetime ended"),
                            ("operator", "An operator asked for it"),
                            ("erasure", "Its session was erased"),
                        ],
                        max_length=16,
                    ),
                ),
                ("failures", models.PositiveIntegerField(default=0, help_text="Of its removal.")),
                ("problem", models.TextField(blank=True, help_text="The last of those.")),
                ("retry_at", models.DateTimeField(blank=True, null=True)),
                ("removed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "is_abandoned",
                    models.BooleanField(default=False, help_text="Its files may still exist."),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("removed_at", None)),
                        fields=["used_at"],
                        name="workspace_kept",
                    )
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("removed_at", None), ("closed_at__isnull", False), _connector="OR"
                        ),
                        name="workspace_closed_before_removed",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Signal",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="signals",
                        to="turns.agentturn",
                    ),
                ),
                (
                    "seq",
                    models.PositiveIntegerField(help_text="Of the event that records its arrival."),
                ),
                ("name", models.CharField(max_length=64)),
                ("payload_text", models.TextField()),
                (
                    "sender",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("idempotency_key", models.CharField(blank=True, max_length=255)),
                (
                    "taken_by",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="turns.agentplanitem",
                    ),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
            ],
            options={
                "ordering": ["seq"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("idempotency_key", ""), _negated=True),
                        fields=("turn", "sender", "idempotency_key"),
                        name="signal_sent_once",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="StoredObject",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(db_index=True, max_length=100)),
                (
                    "artifact",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="stored_objects",
                        to="turns.artifact",
                    ),
                ),
                (
                    "uploading_until",
                    models.DateTimeField(
                        blank=True, help_text="Until then, an upload may still arrive.", null=True
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Summary",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="summaries",
                        to="turns.sessioncontext",
                    ),
                ),
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="turns.agentplanitem",
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("ordinal", models.PositiveIntegerField()),
                (
                    "room",
                    models.PositiveIntegerField(
                        help_text="The tokens that history could take at the time."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("length", models.PositiveIntegerField(help_text="In seconds.")),
                (
                    "start",
                    models.BigIntegerField(
                        help_text="In seconds since 1970. A multiple of the length."
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="turns.agent",
                    ),
                ),
                ("sums_text", models.TextField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("length", "start", "agent"), name="tally_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="UnknownAttempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="unknown_attempts",
                        to="turns.agentplanitem",
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "grant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="approvals.approvalgrant",
                    ),
                ),
                ("worker", models.CharField(max_length=200)),
                ("error", models.TextField()),
                ("started_at", models.DateTimeField()),
                ("timeout_at", models.DateTimeField()),
                (
                    "ended_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="When we learnt that it no longer runs. None: it may.",
                        null=True,
                    ),
                ),
                (
                    "late_result_text",
                    models.TextField(blank=True, help_text="JSON that it returned too late."),
                ),
                ("late_code", models.CharField(blank=True, max_length=64)),
                (
                    "late_error",
                    models.TextField(
                        blank=True, help_text="What it raised, or a flaw in its result."
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "indexes": [
                    models.Index(
                        condition=models.Q(("ended_at", None)),
                        fields=["worker"],
                        name="attempt_unended",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("item", "number"), name="attempt_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("media_type", models.CharField(max_length=100)),
                ("size", models.PositiveBigIntegerField()),
                (
                    "sha256",
                    models.CharField(
                        blank=True, db_index=True, help_text="Not of results.", max_length=64
                    ),
                ),
                ("content", models.BinaryField()),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="WebhookDelivery",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("hook", models.CharField(max_length=32)),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        help_text="The hook's at the time. Its team may read this.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="turns.agent",
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("started", "Started a turn"),
                            ("repeated", "Repeated"),
                            ("ignored", "Ignored"),
                            ("refused", "Refused"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("ping", "A ping"),
                            ("other_event", "Another kind of event"),
                            ("no_match", "A condition did not hold"),
                            ("bad_signature", "Wrong or missing signature"),
                            ("bad_timestamp", "Timestamp too old or too new"),
                            ("no_secret", "No usable secret"),
                            ("too_large", "Too large"),
                            ("invalid_json", "Not a JSON object"),
                            ("invalid_input", "Invalid input"),
                            ("turned_off", "Turned off"),
                            ("no_agent", "No such agent"),
                            ("backlog_full", "Too many turns were waiting"),
                        ],
                        max_length=16,
                    ),
                ),
                ("likeness", models.CharField(max_length=64, unique=True)),
                (
                    "delivery_id",
                    models.CharField(blank=True, help_text="The sender's own.", max_length=255),
                ),
                ("id_digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("event", models.CharField(blank=True, max_length=100)),
                (
                    "faulty_fields",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Names from the agent's form or from the settings.",
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="turns.agentturn",
                    ),
                ),
                ("count", models.PositiveIntegerField(default=1)),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                ("last_at", models.DateTimeField(default=tools.base.clock.now)),
                ("expires_at", models.DateTimeField(db_index=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["-created_at"], name="webhook_newest"),
                    models.Index(
                        fields=["hook", "outcome", "-created_at"], name="webhook_by_outcome"
                    ),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("outcome__in", ["started", "repeated", "ignored", "refused"])
                        ),
                        name="webhook_outcome_known",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="WebhookReceipt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("hook", models.CharField(max_length=32)),
                ("id_digest", models.CharField(max_length=64)),
                (
                    "payload_digest",
                    models.CharField(
                        blank=True,
                        help_text="Only where the signature does not cover the id.",
                        max_length=64,
                    ),
                ),
                (
                    "session_digest",
                    models.CharField(
                        blank=True,
                        help_text="Of the session key that the payload chose.",
                        max_length=64,
                    ),
                ),
                (
                    "turn",
                    models.OneToOneField(
                        blank=True,
                        help_text="None: it was ignored.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="receipt",
                        to="turns.agentturn",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["hook", "session_digest"], name="webhook_session")
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("hook", "id_digest"), name="webhook_id_taken_once"
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("payload_digest__gt", "")),
                        fields=("hook", "payload_digest"),
                        name="webhook_payload_taken_once",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="WorkerCluster",
            fields=[
                ("name", models.CharField(max_length=200, primary_key=True, serialize=False)),
                ("host", models.CharField(max_length=100)),
                ("pid", models.PositiveIntegerField()),
                ("state_version", models.PositiveSmallIntegerField()),
                ("processes", models.PositiveIntegerField(help_text="Workers that are alive.")),
                (
                    "busy",
                    models.PositiveIntegerField(help_text="Workers that hold a turn or a job."),
                ),
                (
                    "restarts",
                    models.PositiveIntegerField(
                        default=0, help_text="Of a dead or stalled cluster."
                    ),
                ),
                (
                    "oldest_due_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="Of the turns that wait for a worker, and that it can run.",
                        null=True,
                    ),
                ),
                (
                    "started_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                ("seen_at", models.DateTimeField()),
                ("stopped_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "ordering": ["-started_at"],
            },
        ),
        migrations.AddField(
            model_name="agent",
            name="current_version",
            field=models.ForeignKey(
                blank=True,
                help_text="What new turns use. None once it is retired, or its file is gone.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="turns.agentversion",
            ),
        ),
        migrations.AddField(
            model_name="sessioncontext",
            name="current_turn",
            field=models.OneToOneField(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="turns.agentturn",
            ),
        ),
    ]
