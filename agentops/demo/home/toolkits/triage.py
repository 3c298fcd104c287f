"""Support triage. `helpdesk` stands in for your own ticket system, CRM and mail service.

Its two writes show the two ways to outlive a crash. The CRM would take the same note twice, but
can be searched, so `update_crm` has a reconcile hook. The outbox sends once for each key, so
`send_message` is idempotent. `agentops drill` runs these very tools.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal, cast

from pydantic import Field
from typing_extensions import TypedDict  # Before Python 3.12, Pydantic needs this one.

from agentops.demo import helpdesk
from agentops.demo.database import Refusal
from agentops.sdk import (
    MailPreview,
    RecordPreview,
    Rejected,
    Run,
    ToolContext,
    ToolError,
    playbook,
    tool,
)

TicketId = Annotated[str, Field(title="Ticket", description="Its number, like 501.", max_length=20)]
AccountId = Annotated[str, Field(title="Account", description="Like A-12.", max_length=20)]
Priority = Annotated[Literal["normal", "high"], Field(title="Priority")]
NoteText = Annotated[
    str, Field(title="Note", description="Only colleagues read it.", min_length=1, max_length=2000)
]
Body = Annotated[
    str, Field(title="Message", description="The customer reads it.", min_length=1, max_length=5000)
]

# A topic, the words that point to it, and what to answer.
TOPICS = [
    ("damage", ("broken", "cracked", "leak"), "Please send us a photo of the fault."),
    ("delivery", ("arrived", "delivery", "parcel"), "We will ask the carrier where it is."),
    ("billing", ("invoice", "charged", "receipt"), "We will pass this to our bookkeeper."),
]


# Every result is checked against its tool's return type. If the helpdesk changes the shape of an
# answer, a read fails and names the field, and a write is flagged but never repeated.
class Ticket(TypedDict):
    id: str
    account_id: str
    subject: str
    body: str
    status: Literal["open", "answered"]


class Account(TypedDict):
    id: str
    name: str
    email: str
    plan: Literal["standard", "trade"]


class Note(TypedDict):
    number: int
    ticket_id: str


class Message(TypedDict):
    number: int
    recipient: str


# Untrusted, because anyone can write anything in a ticket, orders for a model included.
@tool(mode="safe_readonly", summary="Read ticket {ticket_id}", flows={"private", "untrusted"})
def read_ticket(ticket_id: TicketId) -> Ticket:
    """Read a support ticket. Its subject and body are a customer's words."""
    with _refusals():
        return cast(Ticket, helpdesk.ticket(ticket_id))


@tool(mode="safe_readonly", summary="Check account {account_id}", flows={"private"})
def check_account(account_id: AccountId) -> Account:
    """Look up the account that a ticket names."""
    with _refusals():
        return cast(Account, helpdesk.account(account_id))


@tool(
    mode="mutating",
    summary="Add a {priority}-priority CRM note to ticket {ticket_id}",
    target="ticket {ticket_id}",
    timeout=5,  # Also how long a note that is not found after a crash may still be on its way.
)
def update_crm(ctx: ToolContext, ticket_id: TicketId, priority: Priority, note: NoteText) -> Note:
    """Record in the CRM what a ticket is about, and how urgent it is."""
    with _refusals():
        added = helpdesk.add_note(
            ticket_id, priority=priority, note=note, reference=ctx.idempotency_key
        )
    return cast(Note, added)


@update_crm.facts
def crm_facts(ticket_id: str) -> dict[str, str]:
    """What the reviewer judges the priority by. If it changes, their approval is void."""
    account = _account_of(ticket_id)
    return {"customer": account["name"], "plan": account["plan"]}


@update_crm.preview
def crm_preview(ctx: ToolContext, ticket_id: str, priority: str, note: str) -> RecordPreview:
    added = {"customer": ctx.facts["customer"], "priority": priority, "note": note}
    return RecordPreview(None, added, title=f"CRM note on ticket {ticket_id}")


@update_crm.reconcile
def find_note(ctx: ToolContext) -> Note | None:
    """After an attempt whose outcome is unknown: its note, or None if it left none."""
    return cast(Note | None, helpdesk.find_note(ctx.idempotency_key))


@tool(
    mode="mutating",
    summary="Send the reply to ticket {ticket_id}",
    target="ticket {ticket_id}",
    flows={"external"},
    irreversible=True,
    idempotent=True,  # True only because the outbox has a unique index on the key.
    timeout=30,
)
def send_message(ctx: ToolContext, ticket_id: TicketId, body: Body) -> Message:
    """Mail a reply to the customer who opened a ticket, and mark the ticket as answered."""
    with _refusals():
        # The address is the approved fact and no argument, so a ticket's text cannot redirect it.
        sent = helpdesk.send(
            ticket_id, recipient=ctx.facts["recipient"], body=body, key=ctx.idempotency_key
        )
    return cast(Message, sent)


@send_message.facts
def message_facts(ctx: ToolContext, ticket_id: str) -> dict[str, str | int]:
    """A resend needs its approval to hold, so no fact may be one that the write itself changes."""
    others = [each for each in helpdesk.replies_to(ticket_id) if each["key"] != ctx.idempotency_key]
    return {"recipient": _account_of(ticket_id)["email"], "earlier_replies": len(others)}


@send_message.preview
def message_preview(ctx: ToolContext, ticket_id: str, body: str) -> MailPreview:
    return MailPreview(to=ctx.facts["recipient"], subject=f"Re: ticket {ticket_id}", text=body)


@playbook
def triage(run: Run, ticket_id: TicketId) -> str:
    """Answer a support ticket: check the account, draft a reply, update the CRM and send it."""
    run.plan(
        ("Read the ticket", read_ticket),
        ("Check the account", check_account),
        "Draft a reply",
        ("Update the CRM", update_crm),
        ("Send the reply", send_message),
    )
    ticket = run.call(read_ticket, ticket_id=ticket_id)
    if ticket["status"] != "open":
        return f"Ticket {ticket_id} is already {ticket['status']}."
    account = run.call(check_account, account_id=ticket["account_id"])
    # A recorded step: a turn that is waiting keeps its draft, even if you reword the replies.
    drafted = run.step(draft_reply, ticket, account)
    priority = "high" if account["plan"] == "trade" else "normal"
    try:
        run.call(update_crm, ticket_id=ticket_id, priority=priority, note=drafted["note"])
    except Rejected as no:
        return f"Nothing was changed or sent: {no.reason}"
    try:
        sent = run.call(send_message, ticket_id=ticket_id, body=drafted["reply"])
    except Rejected as no:
        return f"Updated the CRM, but sent no reply: {no.reason}"
    if run.last.warning:  # It was sent, but the answer is not a Message and cannot be relied on.
        return f"Updated the CRM and sent the reply. {run.last.warning}"
    return f"Updated the CRM and sent the reply to {sent['recipient']}."


def draft_reply(ticket: Ticket, account: Account) -> dict[str, str]:
    """From stock sentences, so that it needs no model. The `support` agent writes its own."""
    words = f"{ticket['subject']} {ticket['body']}".lower()
    matches = ((name, answer) for name, signs, answer in TOPICS if any(s in words for s in signs))
    topic, answer = next(matches, ("general", "A colleague will look into it."))
    return {
        "note": f"A {topic} question. Our answer: {answer}",
        "reply": f"Dear {account['name']},\n\nThank you for writing. {answer}\n\nThe support desk",
    }


def _account_of(ticket_id: str) -> Any:
    with _refusals():
        return helpdesk.account(helpdesk.ticket(ticket_id)["account_id"])


@contextmanager
def _refusals() -> Iterator[None]:
    """ToolError says that nothing happened. Any other exception leaves a write in doubt."""
    try:
        yield
    except Refusal as refusal:
        raise ToolError(str(refusal)) from None
