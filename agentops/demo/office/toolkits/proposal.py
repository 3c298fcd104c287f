"""A commercial proposal. Every tool that it calls is turned on in agentops.toml."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated, Any

from pydantic import BaseModel, Field

from agentops.sdk import Rejected, Run, markdown_text, playbook

Briefing = Annotated[
    str, Field(title="Briefing", description="Its name in the briefings folder.", max_length=200)
]


class Corrections(BaseModel):
    discount: int = Field(default=0, title="Discount", description="In percent.", ge=0, le=30)
    valid_days: int = Field(default=30, title="Valid for", description="In days.", ge=1, le=365)
    remark: str = Field(
        default="", title="Remark", description="A paragraph to add.", max_length=2000
    )


@dataclass(frozen=True)
class Offer:
    company: dict[str, Any]
    lines: list[tuple[int, str, Decimal]]
    day: date

    @property
    def total(self) -> Decimal:
        return sum((count * price for count, _, price in self.lines), Decimal(0))


@playbook
def proposal(run: Run, briefing: Briefing = "harbour-hotel.md") -> str:
    """Draft a proposal from a briefing, take your corrections, and mail it as a PDF."""
    run.plan(
        ("Read the briefing", "read_document"),
        ("Look up the company and the prices", "crm__query"),
        ("Make a draft", "render_pdf"),
        ("Apply your corrections", "render_pdf"),
        ("Send it", "send_mail"),
    )
    read = run.call("read_document", path=f"briefings/{briefing}")
    if read["next_offset"]:
        raise ValueError("The briefing is too long to read at once. Shorten it.")
    notes = read["text"]
    named = re.search(r"(?m)^Company: *(.+?)\s*$", notes)
    wanted = re.findall(r"(?m)^- *(\d{1,6}) x (.+?)\s*$", notes)
    if not (named and wanted):
        raise ValueError('A briefing needs "Company: NAME", and lines like "- 2 x Wool throw".')
    if odd := re.search(r"(?m)^- *(?!\d{1,6} x \S)(\d.*)", notes):
        raise ValueError(f'Write "{odd[1].strip()}" like "2 x Wool throw".')

    found = run.call(
        "crm__query", sql="SELECT * FROM companies WHERE name = ?", parameters=[named[1]]
    )
    if not found["rows"]:
        raise ValueError(f"The CRM has no company named {named[1]}.")
    company = dict(zip(found["columns"], found["rows"][0], strict=True))
    cents = dict(run.call("crm__query", sql="SELECT product, cents FROM prices")["rows"])
    if unknown := [product for _, product in wanted if product not in cents]:
        raise ValueError(f"The price list has no {', '.join(unknown)}.")
    lines = [(int(count), product, Decimal(cents[product]) / 100) for count, product in wanted]
    offer = Offer(company, lines, run.now().date())

    title = f"Proposal for {company['name']}"
    run.call("render_pdf", markdown=_text(offer, Corrections()), name="draft.pdf", title=title)
    # A question's page links to the files that it names.
    question = f"Read draft.pdf. It comes to {offer.total:,.2f} dollars. What should change?"
    corrected = _text(offer, run.ask(question, Corrections))
    pdf = run.call("render_pdf", markdown=corrected, name="proposal.pdf", title=title)
    try:
        # `pdf` holds the file's digest, so the approval covers these bytes and no others.
        run.call(
            "send_mail",
            to=[company["email"]],
            subject=f"Our proposal for {company['name']}",
            body=f"Dear {company['contact']},\n\nOur proposal is attached.\n\nLarch & Linen",
            attachments=[pdf],
        )
    except Rejected as no:
        return f"Not sent: {no.reason}"
    return f"Sent the proposal to {', '.join(run.last.arguments['to'])}."


def _text(offer: Offer, corrections: Corrections) -> str:
    """As Markdown. What came from outside goes through `markdown_text`, and so stays text."""
    company, until = offer.company, offer.day + timedelta(days=corrections.valid_days)
    parts = [
        f"# Proposal for {markdown_text(company['name'])}",
        f"From Larch & Linen, for {markdown_text(company['contact'])}. {_day(offer.day)}.",
        "Thank you for telling us about your plans. We would be glad to supply the following.",
        "## Prices",
        _prices(offer, corrections.discount),
        markdown_text(corrections.remark),
        "## Terms",
        f"- Prices are in US dollars, before tax, and hold until {_day(until)}.\n"
        f"- Payment is due {company['days_to_pay']} days after delivery.",
    ]
    return "\n\n".join(filter(None, parts))


def _prices(offer: Offer, percent: int) -> str:
    discount = (offer.total * percent / 100).quantize(Decimal("0.01"), ROUND_HALF_UP)
    rows = ["| Product | Quantity | Each | Amount |", "|---|--:|--:|--:|"]
    rows += [
        f"| {markdown_text(product)} | {count} | {price:,.2f} | {count * price:,.2f} |"
        for count, product, price in offer.lines
    ]
    if discount:
        rows.append(f"| Discount of {percent}% | | | -{discount:,.2f} |")
    return "\n".join([*rows, f"| **Total** | | | **{offer.total - discount:,.2f}** |"])


def _day(day: date) -> str:
    return f"{day.day} {day:%B %Y}"
