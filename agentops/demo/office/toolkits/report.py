"""A report on a folder of documents. It only reads, so nobody has to approve anything."""

from typing import Annotated

from pydantic import Field

from agentops.sdk import Run, markdown_text, playbook

Topic = Annotated[
    str, Field(title="Topic", description="A word to look for.", min_length=1, max_length=100)
]


@playbook
def document_report(run: Run, topic: Topic = "delay") -> str:
    """Collect the suppliers' documents, and report in a PDF what they say about a topic."""
    run.plan(
        ("Collect the documents", "collect_documents"),
        ("Search them", "search_documents"),
        ("Make the PDF", "render_pdf"),
    )
    collected = run.call("collect_documents", folder="suppliers")
    found = run.call("search_documents", query=topic, folder="suppliers")
    documents, skipped = collected["documents"], collected["skipped"]
    hits, mentioning = found["hits"], found["matches"]

    finding = f"{len(mentioning)} of {len(documents)} documents mention “{markdown_text(topic)}”."
    if skipped:
        finding += f" {len(skipped)} more could not be read."
    lines = ["# Supplier report", "", finding, ""]
    lines += [f"- **{_name(hit['path'])}**: {markdown_text(hit['snippet'])}" for hit in hits]
    if left_out := found["hits_left_out"]:
        lines += ["", f"{left_out} more passages are left out."]
    lines += ["", "## Documents", "", "| Document | Words |", "|---|--:|"]
    lines += [f"| {_name(each['path'])} | {each['words']} |" for each in documents]
    if skipped:
        lines += ["", "## Not read", ""]
        lines += [f"- {_name(each['path'])}: {markdown_text(each['reason'])}" for each in skipped]
    run.call("render_pdf", markdown="\n".join(lines), name="report.pdf", title="Supplier report")
    return f"{finding} The report is in report.pdf."


def _name(path: str) -> str:
    return markdown_text(path.removeprefix("suppliers/"))
