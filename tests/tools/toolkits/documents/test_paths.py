import os

import pytest

from tools.base.errors import DeclarationError
from tools.declaration.errors import ToolError

pytestmark = pytest.mark.once

SECRET = "hunter2"
KEYS = '[providers.anthropic]\napi_key_file = "papers/key.txt"'


def reasons(result):
    return {each["path"]: each["reason"] for each in result["skipped"]}


def test_a_path_that_leaves_its_folder_is_refused(desk):
    (outside := desk.home / "outside.txt").write_text(SECRET)
    desk.put("in/a.txt", "Inside")
    for path in ["papers/../outside.txt", "papers/in/../../outside.txt", str(outside), "~/a.txt"]:
        assert "It leaves its folder" in desk.refusal(path)
    assert "It leaves its folder" in desk.refusal("papers\\..\\outside.txt")
    for path in [f"papers/{outside}", "papers/./in/a.txt", "papers/in/a.txt/"]:
        assert "no empty part" in desk.refusal(path)
    assert "No path has that character" in desk.refusal("papers/a\0.txt")
    assert "Did you mean 'papers'?" in desk.refusal("paper/a.txt")
    assert "It is a folder" in desk.refusal("papers/in")
    assert str(desk.home) not in desk.refusal("papers/" + "x" * 300)
    with pytest.raises(ToolError, match="It leaves its folder"):
        desk.collect("papers/..")
    assert desk.collect(pattern="../*")["documents"] == []


def test_links_and_pipes_are_named_and_never_opened(desk):
    (desk.home / "outside.txt").write_text(SECRET)
    (desk.papers / "link.txt").symlink_to("../outside.txt")
    (desk.papers / "loop.txt").symlink_to("loop.txt")
    (desk.papers / "up").symlink_to("..")
    os.mkfifo(desk.papers / "pipe.txt")

    found = desk.collect(pattern="*.txt")

    assert found["documents"] == []
    assert "a pipe" in reasons(found).pop("papers/pipe.txt")
    for name in ("link.txt", "loop.txt", "up"):
        assert "symbolic link" in reasons(found)[f"papers/{name}"]
    assert "symbolic link" in desk.refusal("papers/up/outside.txt")


@pytest.mark.parametrize(
    ("name", "plant", "cause"),
    [
        ("a.txt", lambda path: path.symlink_to("../../outside/a.txt"), "symbolic link"),
        ("in", lambda path: path.symlink_to("../outside"), "symbolic link"),
        ("a.txt", os.mkfifo, "a pipe"),
    ],
)
def test_a_name_swapped_after_its_check_leads_nowhere(desk, monkeypatch, name, plant, cause):
    (desk.home / "outside").mkdir()
    (desk.home / "outside/a.txt").write_text(SECRET)
    path, really_open = desk.put("in/a.txt", "Inside"), os.open
    swapped = next(desk.papers.rglob(name))

    def swap_and_open(opened, *flags, **options):
        if opened == name:
            swapped.rename(desk.home / "moved")
            plant(swapped)
        return really_open(opened, *flags, **options)

    monkeypatch.setattr(os, "open", swap_and_open)
    assert cause in desk.refusal(path)


def test_a_folder_that_holds_the_home_gives_away_none_of_its_own_files(desk):
    ours = ["var/notes.txt", "var/deep/er.txt", ".env", ".git/log.txt", "papers/key.txt"]
    for name in ours:
        desk.put(f"../{name}", SECRET)
    desk.put("plain.txt", f"Not {SECRET}")
    desk.configure(f"# {SECRET}\n{KEYS}", folders='all = ".."')
    for number, name in enumerate(ours := [*ours, "agentops.toml"]):
        os.link(desk.home / name, desk.papers / f"hard-{number}.txt")
        assert "never read" in desk.refusal(f"all/desk/{name}")
        assert "never read" in desk.refusal(f"all/desk/papers/hard-{number}.txt")

    found = desk.search(SECRET, folder="all/desk")

    assert found["matches"] == {"all/desk/papers/plain.txt": 1}
    assert {"all/desk/var", "all/desk/.git"} <= reasons(found).keys()
    assert "notes.txt" not in str(found)


def test_a_credential_is_refused_wherever_its_link_leads_and_after_it_is_replaced(desk):
    desk.configure(KEYS)
    (desk.papers / "key.txt").symlink_to("real.txt")
    for secret in (SECRET, "rotated"):
        desk.put("next.txt", secret)
        (desk.papers / "next.txt").replace(desk.papers / "real.txt")
        assert "settings, keys or data" in desk.refusal("papers/real.txt")


def test_an_ordinary_hard_link_and_a_folder_named_like_a_credential_are_read(desk):
    desk.configure(folders='case_files = "papers"')
    desk.put("a.txt", "Plain")
    os.link(desk.papers / "a.txt", desk.papers / "b.txt")
    assert desk.read("case_files/b.txt")["text"] == "Plain"


def test_a_folder_within_what_is_ours_stops_the_start_or_else_is_refused(desk):
    desk.put("../var/a.txt", SECRET)
    (desk.home / "link").symlink_to("var")
    for location in ("var", "var/later", "link", ".git", ".secrets/docs"):
        with pytest.raises(DeclarationError, match=r"documents\.folders\.bad: .* never read"):
            desk.configure(folders=f'bad = "{location}"')

    desk.configure(folders='later = "later"')
    assert "does not exist" in reasons(desk.search("a"))["later"]
    (desk.home / "later").symlink_to("var")
    assert "never read" in desk.refusal("later/a.txt")
