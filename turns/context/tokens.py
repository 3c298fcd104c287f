"""Working with estimated sizes. Each reply's usage corrects them for the next call."""

from turns.providers.estimates import estimate

LEAST_TO_JUDGE_BY = 500
MOST_DENSITY = 4.0


def density(estimated: int, counted: int) -> float:
    """Counted tokens for each estimated one. Never under 1: some servers count too few."""
    if estimated < LEAST_TO_JUDGE_BY:
        return 1.0
    return round(min(max(counted / estimated, 1.0), MOST_DENSITY), 3)


def within(text: str, tokens: int) -> str:
    """The text, or its start and end around a note of what is missing."""
    if (size := estimate(text)) <= tokens:
        return text
    kept = max(len(text) * (tokens - 12) // size, 0)
    while True:
        start, end = text[: kept * 3 // 4], text[len(text) - kept // 4 :]
        cut = f"{start}\n[{len(text) - len(start) - len(end):,} characters left out]\n{end}"
        if not kept or estimate(cut) <= tokens:
            return cut
        kept = kept * 3 // 4
