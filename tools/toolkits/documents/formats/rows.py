from collections.abc import Iterable


def row_line(cells: Iterable[str]) -> str:
    """A table's row, as Markdown writes one."""
    return "| " + " | ".join(" ".join(each.split()).replace("|", "\\|") for each in cells) + " |"
