"""The files that a batch hands out: a template to fill in, and its results."""

from collections.abc import Iterator

from tools.base.secrets import masked
from tools.base.spreadsheet import csv_file
from tools.base.text import shorten
from tools.tables.sheets import name_key
from turns.batches.fields import Form
from turns.batches.lookups import require_started
from turns.batches.progress import error_of, rows_of, status_of
from turns.models.batch import Batch, BatchRow

# With a prefix, so that none is taken for a field's column when the file is uploaded again.
ADDED = ["result_status", "result_outcome", "result_reference", "result_output", "result_error"]
LONGEST_CELL = 10_000
_PAGE = 500


def template_file(form: Form) -> Iterator[bytes]:
    return csv_file([each.name for each in form.fields], [])


def results_file(batch: Batch) -> Iterator[bytes]:
    require_started(batch)
    headings, ours = batch.headings, set(map(name_key, ADDED))
    kept = [at for at, each in enumerate(headings) if name_key(each) not in ours]
    pages = ([_line(row, kept) for row in page] for page in _pages(batch))
    return csv_file([*(headings[at] for at in kept), *ADDED], pages)


def _pages(batch: Batch) -> Iterator[list[BatchRow]]:
    last = 0
    while page := list(rows_of(batch).filter(number__gt=last)[:_PAGE]):
        yield page
        last = page[-1].number


def _line(row: BatchRow, kept: list[int]) -> list[str]:
    cells, turn = row.cells, row.turn
    ran = [turn.outcome, turn.reference, turn.output_text] if turn else ["", "", ""]
    added = [status_of(row).value, *ran, error_of(row)]
    return [*(cells[at] for at in kept), *(shorten(masked(each), LONGEST_CELL) for each in added)]
