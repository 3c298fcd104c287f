import json

import pytest
from django.template.loader import render_to_string

from tools.previews.drawing import draw
from tools.previews.kinds import ChangedFile, PatchPreview

pytestmark = pytest.mark.once


def added(path, *lines):
    hunks = f"@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines)
    return ChangedFile(path, "added", added=len(lines), hunks=hunks)


def part_of(*files):
    [part] = json.loads(draw(PatchPreview(files)).text)
    return part


def test_large_files_cannot_crowd_out_a_small_one_and_all_that_is_cut_is_counted():
    large = [added("long", *"x" * 9000), added("wide", "é" * 2_000_000)]
    part = part_of(*large, added("small", "a"), *(added(f"f{n}", "b") for n in range(600)))

    long, wide, small = part["files"][:3]
    assert (small["lines"], small["left_out"]) == ([["+", None, 1, "a\n"]], 0)
    assert (len(long["lines"]) + long["left_out"], wide["left_out"]) == (9000, 1)
    assert len(part["files"]) + part["files_left_out"] == 603


def test_lines_keep_their_numbers_and_stay_text():
    hunks = "@@ -7,2 +7,2 @@ def f\n same\n-old\n+<b>\r\n\\ No newline at end of file\n"
    binary = ChangedFile("<i>\u202e", "added", is_binary=True)
    part = part_of(ChangedFile("a", "modified", added=1, removed=1, hunks=hunks), binary)
    page = render_to_string("console/preview/patch.html", {"part": part})

    assert part["files"][0]["lines"][2:] == [["-", 8, None, "old\n"], ["+", None, 8, "<b>\r"]]
    assert "&lt;i&gt;" in page
    assert "\u202e" not in page
    assert "You would approve more than this page shows." in page
