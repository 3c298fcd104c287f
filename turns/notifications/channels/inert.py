import re


def unlinked(text: str) -> str:
    """Mail and chat programs turn a bare URL into a link, which would pass for one of ours."""
    return re.sub(r"(?i)\b(www)\.", r"\1[.]", text.replace("://", "[:]//"))
