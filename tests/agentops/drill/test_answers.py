import pytest

from agentops.drill.evidence import Answer, Evidence, Question, judge

pytestmark = pytest.mark.once


def gathered(*, proof="process 7", notes=1, broken_off=""):
    evidence = Evidence("a-drill", [Question.ACTION], broken_off=broken_off)
    evidence.fault("Killed", proof)
    evidence.outside("Notes", notes, 1, Question.ACTION)
    return evidence


@pytest.mark.parametrize(
    ("evidence", "answer"),
    [
        (gathered(), Answer.YES),
        (gathered(notes=2), Answer.NO),
        (gathered(notes=2, broken_off="It stopped."), Answer.NO),
        (gathered(broken_off="It stopped."), Answer.UNKNOWN),
        (gathered(proof=""), Answer.UNKNOWN),
    ],
    ids=["sound", "repeated", "repeated-then-stopped", "stopped", "no-fault"],
)
def test_a_sound_drill_does_not_make_up_for_another(evidence, answer):
    assert judge(Question.ACTION, [gathered(), evidence]).answer == answer
    assert evidence.has_passed == (answer == Answer.YES)


def test_no_evidence_is_neither_a_pass_nor_a_yes():
    assert not Evidence("a-drill", [Question.ACTION]).has_passed
    assert judge(Question.PAUSE, [gathered()]).answer == Answer.NOT_TESTED
