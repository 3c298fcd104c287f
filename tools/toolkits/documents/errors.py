MOST_MEMORY = 1024**3


class Unreadable(Exception):
    """Why one file or folder was not read. Whoever catches it adds the path."""


def too_long(most: int) -> Unreadable:
    return Unreadable(
        f"Its text has more than {most:,} characters (documents.file_characters). Split it."
    )


def out_of_memory() -> Unreadable:
    return Unreadable(
        f"Reading it takes more than {MOST_MEMORY // 1024**3} GB of memory, which is the limit. "
        "Split it into several documents."
    )
