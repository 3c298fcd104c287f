from django.core.files.base import ContentFile

from tests.agentops.console.pages import request_path, visit
from tests.agentops.console.previewed import ask_with_file, ask_with_preview, every_kind, pdf
from turns.actions.upload import upload

REFUNDS = [("1042", "40.00"), ("1043", "35.50"), ("1042", "42.00"), ("1045", "4800.00")]
REFUNDS += [("1046", "38.00"), ("הזמנה 7", "45.00"), ("9" * 200, "41.00")]


def pages(engine, cast):
    rita = cast.rita
    _, second, *_ = (
        engine.request(engine.run("refund", order_id=order, amount=amount))
        for order, amount in REFUNDS
    )
    yield "previews", visit(rita, request_path(ask_with_preview(engine, lambda: every_kind(4))))
    document = upload(ContentFile(pdf(), "Invoice 1042.pdf"), actor=cast.sam)
    yield "file", visit(rita, request_path(ask_with_file(engine, document)))
    yield "inbox", (inbox := visit(rita, "/admin/inbox/"))
    yield "bulk", (bulk := inbox.follow("Refund order").press("Tick the"))
    yield "next-request", visit(cast.ravi, request_path(second)).press("Reject this", reason="No.")
    yield "bulk-report", bulk.press("Approve")
