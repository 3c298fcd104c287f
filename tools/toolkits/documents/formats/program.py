"""A program: a PDF or a DOCX in, and a line of JSON out for each page, note or refusal.

A stranger may have written the file, so it is parsed here, where a crash or a hang harms nothing.
"""

import importlib
import json
import resource
import signal
import sys
from contextlib import suppress

from tools.toolkits.documents.errors import MOST_MEMORY, Unreadable, out_of_memory, too_long

READERS = {"PDF": "pdf", "DOCX": "word"}


def main(kind: str, seconds: int, most_characters: int) -> None:
    # The kernel keeps the time, so it holds inside a library, and after the worker has died.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(seconds)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    content, characters = sys.stdin.buffer.read(), 0
    reader = importlib.import_module(f"tools.toolkits.documents.formats.{READERS[kind]}")
    try:
        for message in reader.read(content):
            if (characters := characters + len(message.get("text", ""))) > most_characters:
                raise too_long(most_characters)
            print(json.dumps(message), flush=True)
    except Unreadable as error:
        print(json.dumps({"refusal": str(error)}))
    except MemoryError:
        print(json.dumps({"refusal": str(out_of_memory())}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
