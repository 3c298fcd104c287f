"""Files for batches, and the steps from an upload to its end."""

import io

import openpyxl
from django.core.files.uploadedfile import SimpleUploadedFile

from turns.batches.drafts import arrange_batch, upload_batch
from turns.batches.feeding import feed_a_chunk
from turns.batches.preview import preview_of
from turns.batches.progress import rows_of
from turns.batches.starting import start_batch

REFUNDS = "order_id,amount\n1,10.50\n2,20\n3,30\n"


def file(content, name="refunds.csv"):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


def workbook(*rows, change=lambda sheet: None):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(saved)
    return saved.getvalue()


def previewed(user, content=REFUNDS, agent="refund", **arrangement):
    batch = upload_batch(agent, file(content), actor=user)
    return preview_of(arrange_batch(batch.pk, actor=user, **arrangement) if arrangement else batch)


def start(preview, **decisions):
    batch = preview.batch
    return start_batch(batch.pk, actor=batch.owner, seen_digest=preview.digest, **decisions)


def started(user, content=REFUNDS, agent="refund", **decisions):
    return start(previewed(user, content, agent), **decisions)


def run_out(engine, batch):
    """Feed and work until nothing moves. Return each row's status."""
    engine.work()
    while feed_a_chunk():
        engine.work()
    batch.refresh_from_db()
    return statuses(batch)


def statuses(batch):
    return [row.status for row in rows_of(batch)]
