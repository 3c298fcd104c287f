from tests.agentops.console.pages import visit
from tests.support.batches import file, run_out, start
from turns.batches.drafts import upload_batch
from turns.batches.preview import preview_of

ROWS = (
    "Refunds for March\n\nOrder;Amount;Note\n1042;240,00;Damaged\n007;1.250,50;\n"
    f"missing;15;\n1043;-5;\n1042;240;Again\nطلب ٤٢;12,5;\n{'X9' * 60};1;\n1.23E+15;twelve;\n"
    "Total;1.754,00\n"
)


def pages(engine, cast):
    def draft(content, name):
        batch = upload_batch("refund", file(content, name), actor=cast.sam)
        return batch, f"/admin/batches/{batch.pk}/"

    yield "batches-none", visit(cast.sam, "/admin/batches/")
    yield "batch-upload", visit(cast.sam, "/admin/batches/new/refund/")
    _, path = draft('Ref,Amount\n7,"1,234"\n8,20\n'.encode("utf-16"), "unclear.csv")
    yield "batch-questions", visit(cast.sam, path)
    batch, path = draft(ROWS, "Refunds March 2026.csv")
    start(preview_of(batch), errors="skip", duplicates="skip", reason="Approved by finance.")
    run_out(engine, batch)
    engine.approve(batch.rows.get(number=4).turn)
    yield "batch-progress", visit(cast.sam, path)
    yield "batch-retry", visit(cast.sam, f"{path}retry/")
    _, path = draft(ROWS, "Refunds March 2026 (1).csv")
    yield "batch-again", visit(cast.sam, path)
    yield "batches", visit(cast.sam, "/admin/batches/")
