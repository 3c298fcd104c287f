from pathlib import Path

from tools.declaration.tool import AnyTool
from tools.toolkits.fetch.settings import FetchSettings


def tools(fetch: FetchSettings, home: Path) -> list[AnyTool]:
    return []
