"""Telling an amount from the currency that is written beside it."""

import re
import unicodedata

_SCALED = r"(?:[KMGT]|MM|BN)\$"  # 5 M$ is five million dollars.
_LOCAL = """
    kr Kr Dkr Nkr Skr zł Kč Ft lei Lei din kn Lek Lekë TL Fr fr SFr sFr Sfr лв руб грн дин ден
    Rs Re Rp RM Tk Php đ 円 元 원 บาท ر.س د.إ ج.م د.ك ر.ق Ksh KSh TSh USh FCFA DH Dhs S/ Bs Gs B/
"""  # noqa: RUF001
"""Each may end with a point. None is a lone Latin letter, which could be a scale or a slip."""
_WORDS = "|".join(["[A-Z]{3}", *(rf"{re.escape(each)}\.?" for each in _LOCAL.split())])
_LETTERS = rf"(?<![^\W\d])(?!{_SCALED})(?:[A-Z]{{0,2}}\$|(?:{_WORDS})(?![^\W\d]))"
_CANDIDATE = re.compile(rf"(?P<name>{_LETTERS})|[^\w\s]")
_DIGIT = re.compile(r"\d")


def split_currency(text: str) -> tuple[str, str]:
    """The first currency before or after the digits, if any, and the text without it."""
    for found in _CANDIDATE.finditer(text):
        if found["name"] or unicodedata.category(found[0]) == "Sc":
            before, after = text[: found.start()], text[found.end() :]
            if bool(_DIGIT.search(before)) != bool(_DIGIT.search(after)):
                return found[0], before.rstrip() + after.lstrip()
            break
    return "", text
