"""A folder in place of a server. Each letter is one file, named by its idempotency key."""

import os
from pathlib import Path

from tools.declaration.errors import Retryable
from tools.toolkits.mail.letter import Letter


def catch(folder: Path, letter: Letter, content: bytes) -> None:
    """The file appears whole or not at all, which is what lets `is_caught` settle a doubt."""
    draft = folder / f".{letter.key}.draft"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise Retryable(f"The mail could not be kept in mail.catch_in. {error.strerror}.") from None
    draft.replace(folder / f"{letter.key}.eml")


def is_caught(folder: Path, letter: Letter) -> bool:
    """Raises if it cannot tell, which `Path.exists` would not always do."""
    try:
        (folder / f"{letter.key}.eml").stat()
    except FileNotFoundError:
        return False
    return True
