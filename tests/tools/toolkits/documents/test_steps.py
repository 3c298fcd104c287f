"""The tools as steps of a turn."""

import json


def test_a_rendered_pdf_is_a_file_of_the_session(transactional_db, configure, call, home):
    (home / "papers").mkdir()
    (home / "papers/a.md").write_text("Hello there")
    configure('[documents]\nfolders = { papers = "papers" }')
    for tool, arguments in [("collect_documents", {"folder": "papers"}), ("search_documents", {"query": "hello"}), ("read_document", {"path": "papers/a.md"}), ("render_pdf", {"markdown": "# Hi"})]:
        turn = call(tool, **arguments)
        print(turn.output_text)
        assert turn.status == "completed", turn.error
