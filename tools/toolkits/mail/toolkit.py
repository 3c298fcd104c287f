from pathlib import Path

from tools.declaration.tool import AnyTool
from tools.toolkits.mail.settings import MailToolkitSettings


def tools(mail: MailToolkitSettings, home: Path) -> list[AnyTool]:
    return []
