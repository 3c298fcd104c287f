import tomllib

import pytest

from agentops.home.config import FILE, Config
from tools.declaration.context import ToolContext
from tools.declaration.errors import ToolError
from tools.toolkits.documents.toolkit import tools


class Watched(ToolContext):
    def __init__(self):
        super().__init__("session", "turn", "key")
        self.reports = []

    def progress(self, done, total=None):
        self.reports.append((done, total))


class Desk:
    """The tools with no engine, in a home whose folder `papers` is configured."""

    def __init__(self, home):
        self.home, self.papers = home, home / "papers"
        self.papers.mkdir(parents=True)
        self.configure()

    def configure(self, more="", folders='papers = "papers"'):
        (self.home / FILE).write_text(text := f"[documents]\nfolders = {{ {folders} }}\n{more}")
        settings = Config.model_validate(tomllib.loads(text)).documents
        self.tools = {each.name: each.function for each in tools(settings, self.home)}
        self.ctx = Watched()

    def put(self, name, content):
        (path := self.papers / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return f"papers/{name}"

    def read(self, path, **options):
        return self.tools["read_document"](self.ctx, path, **options)

    def refusal(self, path, **options):
        with pytest.raises(ToolError) as raised:
            self.read(path, **options)
        return str(raised.value)

    def collect(self, folder="papers", **options):
        return self.tools["collect_documents"](self.ctx, folder, **options)

    def search(self, query, **options):
        return self.tools["search_documents"](self.ctx, query, **options)

    def render(self, markdown, **options):
        return self.ctx.made[self.tools["render_pdf"](self.ctx, markdown, **options)]


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path / "desk")
