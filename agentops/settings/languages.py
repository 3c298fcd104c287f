"""Which languages the console speaks: English, and each that the home has a catalogue for."""

from pathlib import Path

from django.conf.locale import LANG_INFO
from django.utils.translation import to_language


def languages_in(folder: Path) -> list[tuple[str, str]]:
    found = {to_language(each.parts[-3]) for each in folder.glob("*/LC_MESSAGES/django.mo")}
    return [(code, _own_name(code)) for code in ["en", *sorted(found - {"en"})]]


def _own_name(code: str) -> str:
    if name := LANG_INFO.get(code, {}).get("name_local"):
        return str(name)
    language, _, region = code.partition("-")
    return f"{_own_name(language)} ({region.upper()})" if region else code
