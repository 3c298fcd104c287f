import pytest

from approvals.models import TrailEntry
from approvals.people.accounts import set_groups
from tests.turns.retention import story
from tests.turns.retention.story import remembered, sweep
from tests.turns.test_races import elsewhere
from tools.base.errors import Conflict, Forbidden, Invalid, NotFound
from turns.actions.memories import correct_memory, remove_memory
from turns.actions.replay import fork
from turns.models import AgentTurn, Artifact
from turns.models.memory import Memory
from turns.models.retention import LegalHold
from turns.retention.erasing import erase_person, erase_session
from turns.retention.holds import place_hold, release_hold


def test_a_hold_on_a_session_its_owner_or_a_reviewer_stops_expiry_and_erasure(
    engine, sam, ada, olga, clock, lifetimes
):
    engine.install(story.read_up, story.errand, story.pay)
    turn = engine.run("refund", order_id="1", amount="40")
    engine.approve(turn)
    Artifact.objects.create(turn=turn, role="preview", size=1, content=b"x")
    memory = remembered(turn, user=sam)
    lifetimes(artifact_days=1, memory_days=1, session_days=1)
    clock.advance(days=2)

    for subject in ({"session": turn.reference}, {"person": "sam"}, {"person": "rita"}):
        hold = place_hold(actor=ada, reason="Case 1", **subject)
        sweep()
        for erase, key in ((erase_session, turn.session_id), (erase_person, sam.pk)):
            with pytest.raises(Conflict, match="legal hold"):
                erase(key, actor=ada, reason="Ticket 7")
        assert (turn.artifacts.get().expired_at, Memory.objects.get()) == (None, memory)
        release_hold(hold.pk, actor=ada)

    unrelated = place_hold(actor=ada, person="olga", reason="Case 2")
    sweep()
    assert (AgentTurn.objects.get().output_text, Memory.objects.count()) == ("", 0)
    entries = TrailEntry.objects.filter(type__startswith="hold_")
    assert [each.type for each in entries] == ["hold_placed", "hold_released"] * 3 + ["hold_placed"]
    assert entries.last().detail == {"hold": str(unrelated.pk), "on": "person"}


def test_a_hold_on_a_replay_keeps_its_source_and_one_on_a_person_their_memories(
    engine, sam, sue, olga, ada
):
    engine.install(story.read_up, story.errand)
    turn = engine.run("errand", topic="Hello")
    replay = fork(turn.pk, actor=olga)
    engine.work()
    place_hold(actor=ada, session=str(replay.session_id), reason="Case 1")
    with pytest.raises(Conflict, match="legal hold"):
        erase_session(turn.session_id, actor=ada, reason="Ticket 7")

    memory = remembered(user=sue)
    place_hold(actor=ada, person="sue", reason="Case 2")
    for change in (
        lambda: remove_memory(memory.pk, actor=sue),
        lambda: correct_memory(memory.pk, actor=sue, seen_version=1, text="Other"),
        lambda: erase_person(sue.pk, actor=ada, reason="Ticket 7"),
    ):
        with pytest.raises(Conflict, match=r"legal hold|must be kept"):
            change()


def test_a_hold_needs_an_admin_of_the_team_one_subject_and_a_reason(engine, sam, olga, ada, root):
    set_groups(sam, ["desk"])
    engine.publish_agent("desk", tools=[], team="desk")
    session = str(engine.submit("desk", "Hello").session_id)
    with pytest.raises(Forbidden):
        place_hold(actor=olga, person="sam", reason="Case 1")
    for given, fault in (
        ({"session": session}, "no such conversation"),
        ({"session": "my chat"}, "Give the id"),
        ({"person": "nobody\0"}, "Nobody has"),
        ({"person": "sam", "session": session}, "either"),
        ({}, "either"),
        ({"person": "sam", "reason": " "}, "Say why"),
    ):
        with pytest.raises(Invalid, match=fault):
            place_hold(actor=ada, **{"reason": "Case 1", **given})

    [hold] = {place_hold(actor=root, session=session, reason="Case 1") for _ in range(2)}
    assert not LegalHold.objects.visible_to(ada).exists()
    with pytest.raises(NotFound):
        release_hold(hold.pk, actor=ada)


def test_whichever_wins_a_race_nothing_held_is_blanked_and_nothing_new_is_left(
    transactional_db, engine, ada, olga
):
    engine.install(story.read_up, story.errand)
    for _ in range(2):
        held, busy = (engine.run("errand", topic="Hello") for _ in range(2))
        hold, *_ = elsewhere(
            lambda turn=held: place_hold(actor=ada, session=turn.reference, reason="Case 1"),
            lambda turn=held: erase_session(turn.session_id, actor=ada, reason="Ticket 7"),
        )
        held.refresh_from_db()
        assert held.output_text == ("Hello" if isinstance(hold, LegalHold) else "")

        erasure, following, replay = elsewhere(
            lambda turn=busy: erase_session(turn.session_id, actor=ada, reason="Ticket 7"),
            lambda turn=busy: engine.submit("errand", session=turn.session.key, topic="More"),
            lambda turn=busy: fork(turn.pk, actor=olga),
        )
        if not isinstance(erasure, Conflict):
            assert isinstance(replay, Conflict)
            assert isinstance(following, Conflict) or following.session_id != busy.session_id
        engine.work()
