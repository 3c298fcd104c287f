"""A program: a PDF in, and JSON with a picture and the text of its first pages out.

A stranger may have written the PDF, so it is parsed here, where a crash or a hang harms nothing.
"""

import base64
import io
import json
import resource
import sys
from contextlib import suppress

import pypdfium2

LONGEST_SIDE = 1400
MOST_CHARACTERS = 20_000
MOST_MEMORY = 2 * 1024**3


def main(most_pages: int) -> None:
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    document = pypdfium2.PdfDocument(sys.stdin.buffer.read())
    document.init_forms()  # Or what was typed into a form would be missing from the picture.
    pages = []
    for number in range(min(len(document), most_pages)):
        page, png = document[number], io.BytesIO()
        picture = page.render(scale=LONGEST_SIDE / max(page.get_size())).to_pil()
        picture.save(png, "PNG")
        text = page.get_textpage().get_text_bounded()[:MOST_CHARACTERS].replace("\r\n", "\n")
        encoded = base64.b64encode(png.getvalue()).decode()
        size = {"width": picture.width, "height": picture.height}
        pages.append({"picture": encoded, "text": text, **size})
    json.dump({"pages": pages, "left_out": len(document) - len(pages)}, sys.stdout)


if __name__ == "__main__":
    main(int(sys.argv[1]))
