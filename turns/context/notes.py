"""Pinned notes open every prompt of a session, so they are few and short."""

from django.utils.translation import gettext as _

from approvals.models import User
from tools.base.errors import Invalid
from tools.base.spellings.numbers import written
from tools.base.text import is_storable
from turns.models import PinnedNote, SessionContext

MOST_CHARACTERS = 4000
"""Of a session's notes together."""


def add_note(session: SessionContext, text: str, *, author: User | None) -> tuple[PinnedNote, bool]:
    """The note, and whether it is new. The same words are pinned once."""
    text = text.replace("\r\n", "\n").strip()
    if not text or not is_storable(text):
        raise Invalid.field("text", _("Write the note, in plain text."))
    notes = list(session.notes.all())
    if same := next((each for each in notes if each.text == text), None):
        return same, False
    if sum(len(each.text) for each in notes) + len(text) > MOST_CHARACTERS:
        message = _("A conversation's notes can have %(most)s characters in all. Remove one first.")
        raise Invalid.field("text", message % {"most": written(MOST_CHARACTERS)})
    return session.notes.create(text=text, author=author), True
