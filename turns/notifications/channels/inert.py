def unlinked(text: str) -> str:
    """Mail and chat programs turn a bare URL into a link, which would pass for one of ours."""
    return text.replace("://", "[:]//")
