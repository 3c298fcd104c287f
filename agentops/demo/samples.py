"""The demo's office: a CRM, and twelve suppliers' documents in six formats. All are made up."""

import csv
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import docx
import openpyxl
from reportlab.pdfgen.canvas import Canvas

Lines = list[str]

# Not translated: they are the files' content. In a table, a semicolon parts the cells.
SUPPLIERS = {
    "alder-mill-notice.pdf": [
        "Alder Mill: notice to customers",
        "A broken loom will delay all linen orders by two weeks.",
        "Orders that were confirmed before the first of the month keep their price.",
    ],
    "alder-mill-prices.xlsx": ["Cloth;Price a metre", "Washed linen;14.20", "Heavy linen;18.90"],
    "birchwood-contract.docx": [
        "Supply agreement with Birchwood Joinery",
        "Birchwood delivers lamp bases within 20 working days of an order.",
        "For each full week of delay, the price falls by one percent.",
    ],
    "birchwood-visit.md": [
        "# Visit to Birchwood Joinery",
        "A new kiln has doubled their output.",
    ],
    "clay-and-co-audit.pdf": [
        "Clay & Co: yearly audit",
        "All glazes passed the tests for food contact.",
        "Breakage in transit fell from 3.1 to 1.4 percent.",
    ],
    "clay-and-co-deliveries.csv": ["Order;Mugs;Remark", "2210;400;On time", "2247;650;On time"],
    "fell-wool-letter.docx": [
        "Fell Wool: the coming season",
        "Raw wool costs more this year, so our throws go up by four percent in March.",
    ],
    "fell-wool-stock.xlsx": ["Colour;Throws in stock", "Oat;140", "Slate;62", "Moss;0"],
    "northline-claims.csv": ["Claim;Cause;Amount", "71;Water damage;310.00", "72;Port delay;95.50"],
    "northline-call.txt": ["Call with Northline Freight", "From May they collect twice a week."],
    "packhouse-quote.txt": ["Quote from Packhouse", "Recycled boxes cost 0.42 each, from 5,000."],
    "review-agenda.md": ["# Supplier review", "Decide on a second source for linen."],
}


def write_samples(office: Path) -> None:
    with closing(sqlite3.connect(office / "crm.sqlite3")) as crm:
        crm.executescript(Path(__file__).with_name("crm.sql").read_text(encoding="utf-8"))
    (folder := office / "suppliers").mkdir()
    for name, lines in SUPPLIERS.items():
        WRITERS.get(Path(name).suffix, _write_text)(folder / name, lines)


def _write_text(path: Path, lines: Lines) -> None:
    path.write_text("\n\n".join(lines) + "\n", encoding="utf-8")


def _write_csv(path: Path, lines: Lines) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(line.split(";") for line in lines)


def _write_workbook(path: Path, lines: Lines) -> None:
    workbook = openpyxl.Workbook()
    for line in lines:
        workbook.worksheets[0].append(line.split(";"))
    workbook.save(path)


def _write_word(path: Path, lines: Lines) -> None:
    document = docx.Document()
    document.add_heading(lines[0])
    for line in lines[1:]:
        document.add_paragraph(line)
    document.save(str(path))


def _write_pdf(path: Path, lines: Lines) -> None:
    canvas = Canvas(str(path))
    for at, line in enumerate(lines):
        canvas.drawString(72, 760 - 24 * at, line)
    canvas.save()


WRITERS: dict[str, Callable[[Path, Lines], None]] = {
    ".csv": _write_csv,
    ".docx": _write_word,
    ".pdf": _write_pdf,
    ".xlsx": _write_workbook,
}
