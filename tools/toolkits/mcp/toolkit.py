from pathlib import Path

from tools.declaration.tool import AnyTool
from tools.toolkits.mcp.settings import ServerSettings


def tools(servers: dict[str, ServerSettings], home: Path) -> list[AnyTool]:
    return []
