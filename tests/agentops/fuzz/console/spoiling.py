"""Values that a database, a date or a parser may choke on, put in one field of a good form."""

from dataclasses import replace

TEXTS = [b"a\0b", b"", b"\xff\xed\xa0\x80%zz%", b"x" * 70_000]
NUMBERS = [b"9" * 5000, b"%d" % 2**63, b"-1", b"NaN", b"1e999999", "²".encode(), "٣".encode()]
DAYS = [b"0000-01-01", b"0001-01-01", b"9999-12-31"]
TIMES = [b"0001-01-01T00:00", b"9999-12-31T23:59", b"2030-01-31T09:00+21:30"]
IDS = [b"00000000-0000-0000-0000-00000000000g"]

BY_CONTROL = {
    **dict.fromkeys(["textarea", "password", "email", "checkbox", "radio"], TEXTS),
    "select": TEXTS + NUMBERS[:2],
    "number": TEXTS + NUMBERS,
    "date": TEXTS + DAYS,
    "datetime-local": TEXTS + DAYS + TIMES,
}
"""Any other control, and a parameter of no form, may be read as anything."""


def spoilt(field):
    """Its sending with the field holding each value, NUL first, and then left out and repeated."""
    pairs = getattr(field.sending, field.part)
    good = [value for name, value in pairs if name == field.name]
    others = [(name, value) for name, value in pairs if name != field.name]
    values = BY_CONTROL.get(field.control, TEXTS + NUMBERS + DAYS + TIMES + IDS)
    for sent in [*([each] for each in values), [], [*good, b"other", *good]]:
        changed = (*others, *((field.name, each) for each in sent))
        yield replace(field.sending, **{field.part: changed})
