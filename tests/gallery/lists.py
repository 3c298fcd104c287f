from tests.agentops.console.pages import visit


def pages(engine, cast):
    yield "turns-none", visit(cast.olga, "/admin/turns/")
    engine.run("refund", order_id="1042", amount="240.00")
    yield "turns", visit(cast.olga, "/admin/turns/")
