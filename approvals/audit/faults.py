from tools.base.errors import Conflict
from tools.base.text import visible


class Fault(Conflict):
    """A place at which the record is not what was written or signed."""

    code = "record_damaged"

    def __init__(self, place: str, cause: str) -> None:
        super().__init__(visible(f"{place}: {cause}"))

    @classmethod
    def at(cls, chain: str, seq: int, cause: str) -> "Fault":
        is_trail = chain == "trail"
        return cls(f"trail, entry {seq}" if is_trail else f"turn {chain}, event {seq}", cause)


UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
"""What reading a row can raise once someone has put nonsense in it."""
