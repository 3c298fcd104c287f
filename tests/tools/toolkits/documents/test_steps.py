"""The tools as steps of a turn, set up as their page says."""

import json
import re
import sys
import tomllib
from pathlib import Path

import pytest
from django.core.files.base import ContentFile

from agentops.home.config import Config
from agentops.home.errors import HomeError
from agentops.sdk import File, Run, playbook
from tests.tools.toolkits.documents.samples import pdf
from tools.declaration.registry import loaded_tools
from turns.actions.upload import upload

PAGE = Path(__file__).parents[4] / "docs/documents.md"
BLOCKS = re.findall(r"```toml\n(.*?)```", PAGE.read_text(), re.DOTALL)


@playbook
def summarise(run: Run, briefs: list[File]) -> list[object]:
    brief = run.call("read_document", path="uploads/brief.txt")
    run.call("render_pdf", markdown=brief["text"], name="offer")
    return run.call("collect_documents", folder="uploads")["documents"]


@pytest.mark.once
def test_the_settings_on_the_page_load():
    assert len(BLOCKS) == 2
    for block in BLOCKS:
        assert Config.model_validate(tomllib.loads(block)).documents


def test_a_session_reads_its_own_files_and_those_it_made(
    transactional_db, engine, configure, call, sam
):
    configure(BLOCKS[0])
    engine.install(summarise)
    briefs = [
        upload(ContentFile(text, name="brief.txt"), actor=sam).model_dump()
        for text in (b"Forty seats", b"Fifty seats")
    ]

    turn = engine.run("summarise", briefs=briefs)

    found = {each["path"]: each["excerpt"] for each in json.loads(turn.output_text)}
    assert found == {
        f"uploads/{briefs[0]['sha256'][:12]}/brief.txt": "Forty seats",
        "uploads/brief.txt": "Fifty seats",
        "uploads/offer.pdf": "Fifty seats 1 / 1",
    }
    elsewhere = call("read_document", path="uploads/brief.txt")
    assert "This session has no such file" in elsewhere.items.get().error


def test_an_encrypted_document_fails_its_step_at_once_with_the_cause(configure, call, home):
    (home / "contracts").mkdir()
    (home / "contracts/a.pdf").write_bytes(pdf("Terms", encrypt="password"))
    configure(BLOCKS[0])

    step = call("read_document", path="contracts/a.pdf").items.get()

    assert (step.status, step.attempts) == ("failed", 1)
    assert step.error.startswith("Cannot read 'contracts/a.pdf'. It is encrypted.")
    for name in ("collect_documents", "search_documents", "read_document"):
        assert loaded_tools[name].flows == {"private", "untrusted"}


@pytest.mark.once
def test_a_fault_in_the_settings_or_a_missing_extra_stops_the_start(configure, monkeypatch):
    with pytest.raises(HomeError, match="stands for a session's files"):
        configure('[documents]\nfolders = { uploads = "in" }')
    monkeypatch.setitem(sys.modules, "docx", None)
    with pytest.raises(HomeError, match=r"agentops-console\[documents\]"):
        configure("[documents]")
