from pathlib import Path

from tools.declaration.tool import AnyTool
from tools.toolkits.documents.settings import DocumentSettings


def tools(documents: DocumentSettings, home: Path) -> list[AnyTool]:
    return []
