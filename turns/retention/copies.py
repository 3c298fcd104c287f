"""What lies outside the erased sessions: batches, jobs' reports, memories, cases and uploads."""

import json
import re

from django.db.models import Min, Q, QuerySet

from approvals.audit.blanks import ERASED
from turns.batches.choices import Choices
from turns.batches.lookups import lock_batch
from turns.batches.progress import RowStatus, with_status
from turns.models import AgentTurn, BackgroundJob
from turns.models.batch import Batch, BatchRow, RowState
from turns.retention.extent import Extent

ERASED_ROW = "Its content was erased."
AN_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def blank_a_batch(extent: Extent) -> bool:
    """Return whether any was left."""
    reached = Q(pk__in=extent.batches) | Q(pk__in=extent.batch_rows.values("batch"))
    if (batch_id := Batch.objects.filter(reached).values_list("pk", flat=True).first()) is None:
        return False
    batch = lock_batch(batch_id)
    if not extent.batches.filter(pk=batch_id).exists():
        _blank_rows(batch, extent.batch_rows.filter(batch=batch))
    elif batch.is_draft:
        batch.delete()
    else:
        _blank_whole(batch)
    return True


def _blank_whole(batch: Batch) -> None:
    _blank_rows(batch, batch.rows.filter(Q(turn=None) | Q(turn__session__erased_at__isnull=False)))
    batch.entries.exclude(reason="").update(reason="")
    Batch.objects.filter(pk=batch.pk).update(
        file_name=ERASED,
        file_digest="",
        preview_digest="",
        choices_text=Choices(sheet="", header_row=1, zone="UTC").text,
        headings_text=json.dumps([ERASED] * len(batch.headings)),
    )


def _blank_rows(batch: Batch, rows: QuerySet[BatchRow]) -> None:
    """A row that a retry would run again is cancelled, as it no longer says what to do."""
    may_run = with_status(rows).filter(Q(status__in=[RowStatus.FAILED, RowStatus.QUEUED]))
    blank = {
        "cells_text": json.dumps([""] * len(batch.headings)),
        "message": "",
        "input_text": "",
        "fingerprint": "",
        "error": ERASED_ROW,
    }
    batch.rows.filter(pk__in=may_run.values("pk")).update(
        state=RowState.CANCELLED, turn=None, **blank
    )
    rows.update(**blank)


def drop_copies(extent: Extent) -> None:
    extent.memories.delete()
    extent.cases.delete()
    extent.results.exclude(findings=[]).update(findings=[ERASED])
    extent.uploads.only("pk").delete()
    _blank_jobs(extent.turns)


def _blank_jobs(turns: QuerySet[AgentTurn]) -> None:
    """Those that a person started on several turns at once, and gave a reason for."""
    since = turns.aggregate(first=Min("created_at"))["first"]
    if since is None:
        return
    erased = set(map(str, turns.values_list("pk", flat=True)))
    jobs = BackgroundJob.objects.filter(lane="", actor__isnull=False, created_at__gte=since)
    for job in jobs.iterator(chunk_size=20):
        if erased.isdisjoint(AN_ID.findall(job.arguments_text)):
            continue
        arguments = json.loads(job.arguments_text)
        if "reason" in arguments:
            arguments["reason"] = ERASED
        report = [
            row | {"message": ERASED} if row.get("message") and row.get("turn") in erased else row
            for row in job.report
        ]
        jobs.filter(pk=job.pk).update(
            arguments_text=json.dumps(arguments),
            report_text=json.dumps(report),
            error=job.error and ERASED,
        )
