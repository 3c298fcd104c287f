import json

BYTES_A_TOKEN, PICTURE_TOKENS = 4, 1600


def estimate(value: object) -> int:
    """The tokens of some JSON data, roughly. Only a provider can count them."""
    text = json.dumps(value, ensure_ascii=False)
    return len(text.encode(errors="replace")) // BYTES_A_TOKEN + 1
