"""Telling a file's format by its content, since its name may lie."""

from collections.abc import Collection

from django.utils.translation import gettext as _

from tools.base.errors import Invalid
from tools.tables.delimited import read_delimited
from tools.tables.package import Package, other_format
from tools.tables.sheets import Sheet
from tools.tables.signatures import COMPOUND, SIGNATURES, ZIP, is_encrypted
from tools.tables.workbook import read_workbook

_SIGNATURES = SIGNATURES | {COMPOUND: "Excel 97-2003 (.xls)"}


def read_sheets(content: bytes, names: Collection[str] = ()) -> list[Sheet]:
    """The sheets that hold something. `names`, as `name_key` gives them, help to find a header."""
    if is_encrypted(content):
        message = _("The workbook is protected by a password. Save a copy without one.")
        raise Invalid(message, code="protected_file")
    for signature, name in _SIGNATURES.items():
        if content.startswith(signature):
            raise other_format(name)
    is_zip = content.startswith(ZIP)
    sheets = read_workbook(Package(content)) if is_zip else [read_delimited(content, names)]
    if not (filled := [each for each in sheets if each.rows or each.is_cut]):
        raise Invalid(_("The file has no rows."), code="empty_file")
    return filled
