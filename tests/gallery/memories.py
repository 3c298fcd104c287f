"""What agents remember, and the decision to forget something for everyone."""

from agentops.sdk import Run, ToolContext, forget_shared, playbook, remember, tool
from tests.agentops.console.pages import request_path, visit
from turns.actions.memories import add_memory


@tool(mode="safe_readonly")
def read_ticket(ctx: ToolContext) -> str:
    ctx.label("private", "untrusted")
    return "Please deliver to the side door."


@playbook
def deliveries(run: Run, forgetting: str = "") -> None:
    if forgetting:
        run.call(forget_shared, memory_id=forgetting)
    run.call(read_ticket)
    run.call(remember, text="Kim Lee wants parcels left at the side door.\u200b", days=90)


def pages(engine, cast):
    sam, olga = cast.sam, cast.olga
    yield "memory-none", visit(sam, "/admin/memory/")
    engine.install(read_ticket, deliveries)
    for text in ("x" * 1000, "מעדיף לקבל תשובות בעברית, בלי קבצים מצורפים."):
        add_memory("support", text, actor=sam, private=False)
    words = "The warehouse in Łódź is shut on Mondays.\nOrders placed on Sunday leave on Tuesday."
    shared = add_memory("deliveries", words, actor=olga, scope="shared", private=False)
    engine.run("deliveries")
    yield "memory-list", (listing := visit(sam, "/admin/memory/"))
    yield "memory-own", listing.follow("Kim Lee")
    yield "memory-shared", listing.follow("The warehouse")
    yield "memory-add", listing.follow("Add a memory").press("Save", text="Likes tea.")
    turn = engine.run("deliveries", forgetting=str(shared.pk))
    yield "memory-forget", visit(cast.rita, request_path(engine.request(turn)))
