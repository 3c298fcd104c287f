"""What erasure leaves in place of content. The triggers allow these values and no others."""

ERASED = "[erased]"
"""For words that name a row in lists and links, where nothing at all would not do."""

ERASED_REQUEST = {
    "arguments_text": "{}",
    "facts_text": "{}",
    "summary": ERASED,
    "target": "",
    "amount": "",
    "currency": "",
}
