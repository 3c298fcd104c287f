"""One form for characters that only look different, such as full-width digits."""

import unicodedata


def plain_characters(text: str) -> str:
    """A raised or circled digit stays as it is. It is a power or a footnote: 10² is not 102."""
    return "".join(
        each if unicodedata.category(each) == "No" else unicodedata.normalize("NFKC", each)
        for each in unicodedata.normalize("NFC", text)
    )
