from pathlib import Path

from tools.declaration.tool import AnyTool
from tools.toolkits.sql.settings import DatabaseSettings


def tools(databases: dict[str, DatabaseSettings], home: Path) -> list[AnyTool]:
    return []
