class Unreadable(Exception):
    """Why one file or folder was not read. Whoever catches it adds the path."""


def too_long(most: int) -> Unreadable:
    return Unreadable(
        f"Its text has more than {most:,} characters (documents.file_characters). Split it."
    )
