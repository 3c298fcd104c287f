from pathlib import Path

from tools.declaration.tool import AnyTool
from tools.toolkits.http.settings import ServiceSettings


def tools(services: dict[str, ServiceSettings], home: Path) -> list[AnyTool]:
    return []
