import uuid

import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import approvals.models.trail
import tools.base.clock


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                (
                    "last_login",
                    models.DateTimeField(blank=True, null=True, verbose_name="last login"),
                ),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                (
                    "first_name",
                    models.CharField(blank=True, max_length=150, verbose_name="first name"),
                ),
                (
                    "last_name",
                    models.CharField(blank=True, max_length=150, verbose_name="last name"),
                ),
                (
                    "email",
                    models.EmailField(blank=True, max_length=254, verbose_name="email address"),
                ),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                (
                    "date_joined",
                    models.DateTimeField(
                        default=django.utils.timezone.now, verbose_name="date joined"
                    ),
                ),
                (
                    "language",
                    models.CharField(
                        blank=True, help_text="Blank: their browser's.", max_length=16
                    ),
                ),
                (
                    "time_zone",
                    models.CharField(
                        blank=True, help_text="Blank: their browser's.", max_length=64
                    ),
                ),
                (
                    "number_format",
                    models.CharField(
                        blank=True,
                        choices=[
                            (",.", "1,234.56"),
                            (".,", "1.234,56"),
                            ("_,", "1\xa0234,56"),
                            ("_.", "1\xa0234.56"),
                            ("'.", "1’234.56"),
                        ],
                        help_text="Blank: their browser's.",
                        max_length=2,
                    ),
                ),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "ordering": ["username"],
            },
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="Absence",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="absences",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "stand_in",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="stands_in",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("starts_at", models.DateTimeField()),
                ("ends_at", models.DateTimeField()),
            ],
            options={
                "ordering": ["starts_at"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("user", models.F("stand_in")), _negated=True),
                        name="absence_names_another",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("digest", models.CharField(max_length=64, unique=True)),
                (
                    "hint",
                    models.CharField(
                        help_text="The first characters, to recognise it by.", max_length=16
                    ),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                ("scopes", models.JSONField(default=list)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="ApprovalRequest",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "subject",
                    models.UUIDField(
                        help_text="What waits for the decision. Opaque to this layer."
                    ),
                ),
                (
                    "scope",
                    models.UUIDField(
                        help_text="Within which a confirm-once grant may be used again."
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("expired", "Expired"),
                            ("stale", "Stale"),
                            ("superseded", "Edited"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("tool", models.CharField(max_length=64)),
                ("tool_version", models.CharField(max_length=64)),
                (
                    "mode",
                    models.CharField(
                        choices=[
                            ("safe_readonly", "Read-only"),
                            ("confirm_once", "Confirm once"),
                            ("mutating", "Needs approval"),
                        ],
                        max_length=16,
                    ),
                ),
                ("arguments_text", models.TextField()),
                ("facts_text", models.TextField()),
                ("action_hash", models.CharField(max_length=64)),
                ("summary", models.TextField()),
                ("target", models.TextField(blank=True)),
                ("amount", models.TextField(blank=True)),
                ("currency", models.TextField(blank=True)),
                ("irreversible", models.BooleanField(default=False)),
                (
                    "requester",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="auth.group",
                    ),
                ),
                ("terms_text", models.TextField(help_text="What the rules asked for, as JSON.")),
                (
                    "requester_may_approve",
                    models.BooleanField(default=False, help_text="From the terms, for queries."),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        help_text="None while it is pending: nobody is eligible, and an operator has it.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "is_claimed",
                    models.BooleanField(
                        default=False, help_text="The owner took it on themselves."
                    ),
                ),
                ("remind_at", models.DateTimeField(blank=True, null=True)),
                (
                    "editor",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "replaces",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replaced_by",
                        to="approvals.approvalrequest",
                    ),
                ),
                (
                    "cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("facts_changed", "The facts changed"),
                            ("tool_changed", "The tool changed"),
                            ("rules_changed", "The rules now ask for another approval"),
                            ("revoked", "The approval was revoked"),
                            ("edited", "A reviewer edited the arguments"),
                            ("grant_expired", "The approval expired before it was used"),
                            ("approver_ineligible", "The approver may no longer approve"),
                            ("not_needed", "The action no longer waits for it"),
                            ("did_not_happen", "An operator found that the attempt did not happen"),
                            ("restored", "A backup was restored, and this may have run since"),
                            ("retried", "An operator retried the step"),
                        ],
                        max_length=32,
                    ),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                ("expires_at", models.DateTimeField()),
                ("closed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "is_erased",
                    models.BooleanField(
                        default=False, help_text="Only with this can it be blanked."
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("status", "pending")),
                        fields=["expires_at"],
                        name="request_inbox",
                    ),
                    models.Index(fields=["-created_at"], name="request_newest"),
                    models.Index(fields=["target", "-created_at"], name="request_by_target"),
                    models.Index(fields=["action_hash"], name="request_by_hash"),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "status__in",
                                [
                                    "pending",
                                    "approved",
                                    "rejected",
                                    "expired",
                                    "stale",
                                    "superseded",
                                    "withdrawn",
                                ],
                            )
                        ),
                        name="request_status_known",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("status", "pending")),
                        fields=("subject",),
                        name="request_one_pending",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("closed_at__isnull", True), ("status", "pending")),
                            models.Q(
                                models.Q(("status", "pending"), _negated=True),
                                ("closed_at__isnull", False),
                            ),
                            _connector="OR",
                        ),
                        name="request_closed_unless_pending",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ApprovalDecision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "request",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to="approvals.approvalrequest",
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("approve", "Approved"),
                            ("reject", "Rejected"),
                            ("edit", "Edited"),
                        ],
                        max_length=16,
                    ),
                ),
                ("seen_hash", models.CharField(max_length=64)),
                ("reason", models.TextField(blank=True)),
                ("stops_turn", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("verdict__in", ["approve", "reject", "edit"])),
                        name="decision_verdict_known",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("stops_turn", False), ("verdict", "reject"), _connector="OR"
                        ),
                        name="decision_stop_rejects",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ApprovalGrant",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "request",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="grant",
                        to="approvals.approvalrequest",
                    ),
                ),
                ("action_hash", models.CharField(max_length=64)),
                ("scope", models.UUIDField()),
                (
                    "subject",
                    models.UUIDField(
                        blank=True,
                        help_text="The one item that it covers. None covers all in scope.",
                        null=True,
                    ),
                ),
                (
                    "rule",
                    models.CharField(
                        blank=True, help_text="That gave it, if no person did.", max_length=120
                    ),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                ("expires_at", models.DateTimeField()),
                ("used_at", models.DateTimeField(blank=True, null=True)),
                ("voided_at", models.DateTimeField(blank=True, null=True)),
                (
                    "void_cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("facts_changed", "The facts changed"),
                            ("tool_changed", "The tool changed"),
                            ("rules_changed", "The rules now ask for another approval"),
                            ("revoked", "The approval was revoked"),
                            ("edited", "A reviewer edited the arguments"),
                            ("grant_expired", "The approval expired before it was used"),
                            ("approver_ineligible", "The approver may no longer approve"),
                            ("not_needed", "The action no longer waits for it"),
                            ("did_not_happen", "An operator found that the attempt did not happen"),
                            ("restored", "A backup was restored, and this may have run since"),
                            ("retried", "An operator retried the step"),
                        ],
                        max_length=32,
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["scope", "action_hash"], name="grant_lookup")],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("void_cause", ""), ("voided_at__isnull", True)),
                            models.Q(
                                ("voided_at__isnull", False),
                                models.Q(("void_cause", ""), _negated=True),
                            ),
                            _connector="OR",
                        ),
                        name="grant_void_has_cause",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="ApprovalStage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "request",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="stages",
                        to="approvals.approvalrequest",
                    ),
                ),
                ("track", models.PositiveSmallIntegerField()),
                ("position", models.PositiveSmallIntegerField()),
                ("rule", models.CharField(blank=True, max_length=120)),
                (
                    "group",
                    models.ForeignKey(
                        blank=True,
                        help_text="None: anyone.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="auth.group",
                    ),
                ),
                ("quorum", models.PositiveSmallIntegerField()),
                (
                    "escalates_to",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="auth.group",
                    ),
                ),
                ("escalate_seconds", models.FloatField(blank=True, null=True)),
                ("opened_at", models.DateTimeField(blank=True, null=True)),
                ("escalated_at", models.DateTimeField(blank=True, null=True)),
                ("met_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "ordering": ["track", "position"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("request", "track", "position"), name="stage_unique"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("quorum__gte", 1)), name="stage_needs_someone"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                ("number", models.PositiveBigIntegerField(primary_key=True, serialize=False)),
                ("text", models.TextField(help_text="The JSON that is signed.")),
                (
                    "key",
                    models.CharField(
                        help_text="Says which key signed. It earns it no trust.", max_length=64
                    ),
                ),
                ("signature", models.CharField(max_length=128)),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="HeadNode",
            fields=[
                ("path", models.CharField(max_length=8, primary_key=True, serialize=False)),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="LoginNote",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("value", models.JSONField(null=True)),
                ("expires_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=120, unique=True)),
                (
                    "source",
                    models.TextField(
                        blank=True, help_text="Its file. Such a rule is read-only here."
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="RuleBook",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stamp", models.UUIDField(default=uuid.uuid4)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="rule_book_is_one")
                ],
            },
        ),
        migrations.CreateModel(
            name="RuleVersion",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="versions",
                        to="approvals.rule",
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "spec_text",
                    models.TextField(blank=True, help_text="JSON. Blank: the rule's removal."),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("proposed", "Waits for a second admin"),
                            ("adopted", "Adopted"),
                            ("declined", "Declined"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(default=tools.base.clock.now)),
                (
                    "decided_by",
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
                "ordering": ["-number"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("status__in", ["proposed", "adopted", "declined"])),
                        name="rule_status_known",
                    ),
                    models.UniqueConstraint(fields=("rule", "number"), name="rule_numbered_once"),
                    models.UniqueConstraint(
                        condition=models.Q(("status", "proposed")),
                        fields=("rule",),
                        name="rule_one_proposal",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "stage",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="seats",
                        to="approvals.approvalstage",
                    ),
                ),
                (
                    "decision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="seats",
                        to="approvals.approvaldecision",
                    ),
                ),
                (
                    "request",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="seats",
                        to="approvals.approvalrequest",
                    ),
                ),
                ("track", models.PositiveSmallIntegerField()),
                (
                    "reviewer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        help_text="The reviewer, or whom they stood in for.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("request", "track", "reviewer"), name="seat_voter_once"
                    ),
                    models.UniqueConstraint(
                        fields=("request", "track", "person"), name="seat_person_once"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="TrailEntry",
            fields=[
                ("seq", models.PositiveBigIntegerField(primary_key=True, serialize=False)),
                ("type", models.CharField(max_length=32)),
                ("at", models.DateTimeField(db_index=True)),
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
                    "subject",
                    models.CharField(help_text="The name of what changed.", max_length=200),
                ),
                ("detail_text", models.TextField()),
                ("salt", models.CharField(default=approvals.models.trail.new_salt, max_length=32)),
                ("data_text", models.TextField(help_text="Digests of the subject and the detail.")),
                ("previous_hash", models.CharField(max_length=64)),
                ("hash", models.CharField(max_length=64)),
            ],
            options={
                "ordering": ["seq"],
            },
        ),
        migrations.CreateModel(
            name="TrailHead",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("last_seq", models.PositiveBigIntegerField(default=0)),
                (
                    "last_hash",
                    models.CharField(
                        default="0000000000000000000000000000000000000000000000000000000000000000",
                        max_length=64,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="trail_one_head")
                ],
            },
        ),
        migrations.CreateModel(
            name="UserRole",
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
                        related_name="user_roles",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("staff", "Staff"),
                            ("reviewer", "Reviewer"),
                            ("operator", "Operator"),
                            ("admin", "Admin"),
                            ("auditor", "Auditor"),
                        ],
                        max_length=16,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("user", "role"), name="role_held_once"),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("role__in", ["staff", "reviewer", "operator", "admin", "auditor"])
                        ),
                        name="role_known",
                    ),
                ],
            },
        ),
        migrations.AddField(
            model_name="rule",
            name="current_version",
            field=models.ForeignKey(
                blank=True,
                help_text="What is in force. None: it was removed, or is only proposed.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="approvals.ruleversion",
            ),
        ),
        migrations.CreateModel(
            name="CoRequester",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "is_proxy",
                    models.BooleanField(
                        help_text="Only a proxy gets to see the request for being one."
                    ),
                ),
                (
                    "request",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="approvals.approvalrequest",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="approvalrequest",
            name="co_requesters",
            field=models.ManyToManyField(
                blank=True,
                help_text="Others who caused it, and count as its requester.",
                related_name="+",
                through="approvals.CoRequester",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddConstraint(
            model_name="corequester",
            constraint=models.UniqueConstraint(
                fields=("request", "user"), name="co_requester_unique"
            ),
        ),
    ]
