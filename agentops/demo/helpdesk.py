"""The shop's helpdesk: tickets, accounts, a CRM and an outbox.

Like a web service, it answers with whatever its records hold today, and promises no shape.
"""

import sqlite3
from typing import Any

from agentops.demo.database import Refusal, connection, transaction


def tickets() -> list[Any]:
    return _all("SELECT * FROM tickets ORDER BY id")


def accounts() -> list[Any]:
    return _all("SELECT * FROM accounts ORDER BY id")


def notes() -> list[Any]:
    return _all("SELECT * FROM crm_notes ORDER BY rowid DESC")


def messages() -> list[Any]:
    return _all("SELECT * FROM outbox ORDER BY rowid DESC")


def ticket(ticket_id: str) -> Any:
    with connection() as database:
        return _ticket(database, ticket_id)


def account(account_id: str) -> Any:
    with connection() as database:
        return _account(database, account_id)


def replies_to(ticket_id: str) -> list[Any]:
    return _all("SELECT * FROM outbox WHERE ticket_id = ?", ticket_id)


def find_note(reference: str) -> Any:
    with connection() as database:
        return _one(database, "SELECT * FROM crm_notes WHERE reference = ?", reference)


def add_note(ticket_id: str, *, priority: str, note: str, reference: str) -> Any:
    """Every call adds a note, even one whose reference the CRM has seen before."""
    with transaction() as database:
        _ticket(database, ticket_id)
        added = database.execute(
            "INSERT INTO crm_notes (reference, ticket_id, priority, note) VALUES (?, ?, ?, ?)",
            (reference, ticket_id, priority, note),
        )
        return _one(database, "SELECT * FROM crm_notes WHERE rowid = ?", added.lastrowid)


def send(ticket_id: str, *, recipient: str, body: str, key: str) -> Any:
    """Send once for each key. A key that was already used returns its first message."""
    by_key = "SELECT * FROM outbox WHERE key = ?"
    with transaction() as database:
        if earlier := _one(database, by_key, key):
            return earlier
        if _account(database, _ticket(database, ticket_id)["account_id"])["email"] != recipient:
            raise Refusal(f"{recipient} is not this customer's address, so nothing was sent.")
        database.execute(
            "INSERT INTO outbox (key, ticket_id, recipient, body) VALUES (?, ?, ?, ?)",
            (key, ticket_id, recipient, body),
        )
        database.execute("UPDATE tickets SET status = 'answered' WHERE id = ?", [ticket_id])
        return _one(database, by_key, key)


def _ticket(database: sqlite3.Connection, ticket_id: str) -> Any:
    if found := _one(database, "SELECT * FROM tickets WHERE id = ?", ticket_id):
        return found
    raise Refusal(f"There is no ticket {ticket_id}.")


def _account(database: sqlite3.Connection, account_id: str) -> Any:
    if found := _one(database, "SELECT * FROM accounts WHERE id = ?", account_id):
        return found
    raise Refusal(f"There is no account {account_id}.")


def _one(database: sqlite3.Connection, query: str, *values: object) -> Any:
    row = database.execute(query, values).fetchone()
    return dict(row) if row else None


def _all(query: str, *values: object) -> list[Any]:
    with connection() as database:
        return [dict(row) for row in database.execute(query, values)]
