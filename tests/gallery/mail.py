"""A mail under review, and the turn after the server has refused one of its recipients."""

from agentops.sdk import Run, playbook
from tests.agentops.console.pages import request_path, turn_path, visit
from tests.tools.toolkits.mail.direct import declared
from tests.tools.toolkits.mail.server import MAIL, Server
from tests.tools.toolkits.mail.test_approval import make_offer


@playbook
def send_offer(run: Run) -> object:
    people = {"to": ["ana@example.com", "bo@example.com"], "bcc": ["archive@example.com"]}
    return run.call("send_mail", **MAIL | people, attachments=[run.call(make_offer)])


def pages(engine, cast):
    smtp = Server()
    smtp.refusals["bo@example.com"] = "550 No such user"
    engine.install(declared(smtp.table()), make_offer, send_offer)
    turn = engine.run("send_offer")
    request = engine.request(turn)
    yield "review", visit(cast.rita, request_path(request))
    smtp.start()
    try:
        engine.approve(turn)
    finally:
        smtp.stop()
    yield "receipt", visit(cast.rita, request_path(request))
    yield "turn", visit(cast.olga, turn_path(turn))
