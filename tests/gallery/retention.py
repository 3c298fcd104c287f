from django.test import override_settings

from tests.agentops.console.pages import request_path, turn_path, visit
from tests.turns.retention.story import remembered
from turns.retention.erasing import erase_session
from turns.retention.holds import place_hold, release_hold
from turns.retention.settings import RetentionSettings

SCREEN = "/admin/retention/"


def pages(engine, cast):
    yield "retention-first-use", visit(cast.ada, SCREEN)

    held, gone, spare = (engine.run("refund", order_id=n, amount="40") for n in "123")
    request = engine.request(gone)
    for turn in (gone, spare):
        engine.approve(turn)
    remembered(spare, user=cast.sam)
    erase_session(gone.session_id, actor=cast.ada, reason="Ticket 812: the customer asked.")
    release_hold(place_hold(actor=cast.ada, person="ravi", reason="Audit").pk, actor=cast.ada)
    place_hold(actor=cast.ada, person="olga", reason="תביעה 2291, עד לפסק הדין")
    place_hold(actor=cast.ada, session=held.reference, reason="Dispute " + "LEGAL-2291-" * 20)
    with override_settings(RETENTION=RetentionSettings(artifact_days=30, session_days=1825)):
        yield "retention", visit(cast.ada, SCREEN)
    yield "erase-blocked", visit(cast.ada, SCREEN, {"person": "sam"})
    confirmation = visit(cast.ada, SCREEN, {"session": spare.reference})
    yield "erase", confirmation.press("Erase 1 turn", reason="Ticket 813")
    yield "erased-request", visit(cast.rita, request_path(request))
    yield "erased-turn", visit(cast.olga, turn_path(gone))
