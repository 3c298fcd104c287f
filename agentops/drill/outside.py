"""The helpdesk's database, as someone who has never heard of the console would query it."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agentops.demo.database import connection


class Outside:
    def __init__(self, var: Path) -> None:
        self._var = var
        self._numbers = itertools.count(9001)

    def open_ticket(self) -> str:
        """A new ticket, with an account of the same id, so that no drill sees another's rows."""
        ticket = str(next(self._numbers))
        account = "INSERT INTO accounts VALUES (?, 'Drill customer', ?, 'standard')"
        self._query(account, ticket, f"customer{ticket}@example.com")
        self._query(
            "INSERT INTO tickets (id, account_id, subject, body) VALUES (?, ?, ?, ?)",
            ticket,
            ticket,
            "Where is my parcel?",
            "It has not arrived.",
        )
        return ticket

    def notes(self, ticket: str) -> list[int]:
        """The numbers of the ticket's notes in the CRM."""
        return self._query("SELECT rowid FROM crm_notes WHERE ticket_id = ?", ticket)

    def recipients(self, ticket: str) -> list[str]:
        """One for each of the ticket's messages in the outbox."""
        return self._query("SELECT recipient FROM outbox WHERE ticket_id = ?", ticket)

    def address(self, ticket: str) -> str:
        return str(self._query("SELECT email FROM accounts WHERE id = ?", ticket)[0])

    def change_address(self, ticket: str, address: str) -> None:
        self._query("UPDATE accounts SET email = ? WHERE id = ?", address, ticket)

    def fields(self, table: str) -> list[str]:
        return self._query("SELECT name FROM pragma_table_info(?)", table)

    @contextmanager
    def renamed(self, table: str, field: str, to: str) -> Iterator[None]:
        """Change the shape of the helpdesk's answers, as a release of its own might."""
        self._query(f"ALTER TABLE {table} RENAME COLUMN {field} TO {to}")
        try:
            yield
        finally:
            self._query(f"ALTER TABLE {table} RENAME COLUMN {to} TO {field}")

    def _query(self, statement: str, *values: str) -> list[Any]:
        with connection(self._var) as database:
            return [row[0] for row in database.execute(statement, values)]
