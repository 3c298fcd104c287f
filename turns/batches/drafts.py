"""A batch before it starts: uploading its file, saying how to read it, and dropping it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from uuid import UUID
from zoneinfo import ZoneInfo

from django.core.files import File as Received
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from approvals.models import Role, User
from approvals.people.accounts import require_role
from tools.base import clock
from tools.base.errors import Conflict, FieldError, Invalid
from tools.base.text import is_storable
from tools.declaration.files import clean_name
from tools.tables.layout import NO_HEADER, Table, likeliest_header, likeliest_sheet
from tools.tables.reading import read_sheets
from tools.tables.sheets import Sheet, pack, tidy
from turns.actions.submit import current_version
from turns.actions.upload import read_within_limit
from turns.batches.choices import Choices, guess_columns
from turns.batches.fields import Form, Kind
from turns.batches.lookups import find_batch, lock_batch, require_draft
from turns.batches.preview import require_within_limits, sheets_of
from turns.batches.questions import ANSWERS
from turns.batches.values import ColumnReader
from turns.jobs.context import JobContext
from turns.jobs.queue import enqueue_in_lane
from turns.models.batch import Batch, BatchFile, BatchState

LIFETIME = timedelta(days=7)
MOST_DRAFTS = 20
LONGEST_FIXED = 2000


def form_for(agent_name: str, user: User) -> Form:
    require_role(user, Role.STAFF, to=_("start a batch"))
    return Form.of(current_version(agent_name, user))


def upload_batch(agent_name: str, received: Received[bytes], *, actor: User) -> Batch:
    """Read the file and guess its columns. Nothing runs until `start_batch`."""
    form = form_for(agent_name, actor)
    form.require_fillable()
    if actor.batches.filter(state=BatchState.DRAFT).count() >= MOST_DRAFTS:
        message = _("You have %(most)s drafts. Start or discard one first.") % {"most": MOST_DRAFTS}
        raise Conflict(message, code="too_many_drafts")
    content = read_within_limit(received)
    sheets = read_sheets(content, form.names)
    _refuse_secrets(form, sheets)
    zone = timezone.get_current_timezone_name()
    choices = Choices.guessed(form, likeliest_sheet(sheets, form.names), zone, None)
    require_within_limits(choices.table_in(sheets))
    packed = pack(sheets)
    with transaction.atomic():
        batch = Batch.objects.create(
            agent=current_version(agent_name, actor).agent,
            owner=actor,
            file_name=clean_name(received.name or ""),
            file_digest=hashlib.sha256(content).hexdigest(),
            choices_text=choices.text,
        )
        BatchFile.objects.create(batch=batch, sheets=packed)
        handler = f"{__name__}.drop_old_drafts"
        # Not translated: it is stored.
        enqueue_in_lane("drafts", "Drop old drafts of batches", handler, clock.now() + LIFETIME)
    return batch


def _refuse_secrets(form: Form, sheets: Sequence[Sheet]) -> None:
    """Before anything is stored, since a column that no field uses is kept for the results."""
    secrets = [each for each in form.barred if each.kind == Kind.SECRET]
    for sheet in sheets if secrets else ():
        table = Table(sheet, likeliest_header(sheet, form.names))
        for column in table.columns:
            named = guess_columns(form.fields + secrets, [column])
            is_secret = any(each.name in named for each in secrets)
            if is_secret and any(row.cell(column.index) for row in table.rows):
                message = _(
                    "The column “%(heading)s” holds secrets, and those cannot come from a table. "
                    "Nothing was stored. Delete the column, and upload the file again."
                )
                raise Invalid(message % {"heading": column.heading}, code="secret_in_file")


def arrange_batch(
    batch_id: UUID,
    *,
    actor: User,
    sheet: str | None = None,
    header_row: int | None = None,
    columns: Mapping[str, str] | None = None,
    fixed: Mapping[str, str] | None = None,
    answers: Mapping[str, str] | None = None,
) -> Batch:
    """Change how a draft is read. With another sheet or header, the rest is guessed anew."""
    batch = find_batch(batch_id, actor)
    form, sheets = form_for(batch.agent.name, actor), sheets_of(batch)
    choices = _placed(Choices.parse(batch.choices_text), form, sheets, sheet, header_row)
    given = {name: tidy(text) for name, text in (fixed or {}).items()}
    mapped = choices.columns | {name: "" for name in given if given[name]} | dict(columns or {})
    table = choices.table_in(sheets)
    require_within_limits(table)
    _check(form, table, choices.zone, columns or {}, given, answers or {})
    choices = replace(
        choices,
        columns={name: letter for name, letter in mapped.items() if letter},
        fixed={
            name: x for name, x in (choices.fixed | given).items() if x and not mapped.get(name)
        },
        answers=choices.answers | dict(answers or {}),
    )
    with transaction.atomic():
        require_draft(batch := lock_batch(batch_id))
        batch.choices_text = choices.text
        batch.save(update_fields=["choices_text"])
    return batch


def _placed(
    now: Choices, form: Form, sheets: Sequence[Sheet], name: str | None, header_row: int | None
) -> Choices:
    name = now.sheet if name is None else name
    if name == now.sheet and header_row in (None, now.header_row):
        return now
    if (sheet := next((each for each in sheets if each.name == name), None)) is None:
        raise Invalid.field("sheet", _("The file has no such sheet."))
    if header_row not in (None, NO_HEADER, *(row.number for row in sheet.rows)):
        raise Invalid.field("header_row", _("That row is empty. Use 0 if there is no header."))
    guessed = Choices.guessed(form, sheet, now.zone, header_row)
    return replace(guessed, fixed=now.fixed)


def _check(
    form: Form,
    table: Table,
    zone: str,
    columns: Mapping[str, str],
    fixed: Mapping[str, str],
    answers: Mapping[str, str],
) -> None:
    fields, letters = {each.name: each for each in form.fields}, [x.letter for x in table.columns]
    faults = [
        FieldError((part, name), _("There is no such field that a table can fill."))
        for part, names in (("columns", columns), ("fixed", fixed))
        for name in names
        if name not in fields
    ]
    for name, letter in columns.items():
        if letter and letter not in letters:
            faults.append(FieldError(("columns", name), _("The sheet has no such column.")))
    for name, text in fixed.items():
        if not text or name not in fields:
            continue
        try:
            if columns.get(name):
                raise Invalid(_("Give a column or a fixed value, and not both."))
            if len(text) > LONGEST_FIXED or not is_storable(text):
                raise Invalid(_("Use at most %(most)s characters.") % {"most": LONGEST_FIXED})
            ColumnReader(fields[name], [text], ZoneInfo(zone)).read(text)
        except Invalid as error:
            faults.append(FieldError(("fixed", name), str(error)))
    for key, answer in answers.items():
        subject, _dot, topic = key.rpartition(".")
        letter, _dot, name = subject.partition(".")
        is_known = letter in ("", *letters) and (
            name in fields if topic == "currency" else not name
        )
        if not is_known or answer not in ANSWERS.get(topic, ()):
            faults.append(FieldError(("answers", key), _("Choose one of the question's options.")))
    if faults:
        raise Invalid(fields=faults[:20])


@transaction.atomic
def discard_batch(batch_id: UUID, *, actor: User) -> None:
    require_draft(batch := lock_batch(find_batch(batch_id, actor).pk))
    batch.delete()


@transaction.atomic
def drop_old_drafts(job: JobContext) -> None:
    old = Batch.objects.filter(state=BatchState.DRAFT, created_at__lte=clock.now() - LIFETIME)
    for batch in old.select_for_update():
        batch.delete()
