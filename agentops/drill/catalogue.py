"""Every drill, in the order in which they run."""

from collections.abc import Callable
from dataclasses import dataclass

from agentops.drill import crashes, surprises, waiting
from agentops.drill.evidence import BrokenOff, Evidence, Question
from agentops.drill.stage import Stage
from tools.base.text import describe


@dataclass(frozen=True)
class Drill:
    play: Callable[[Stage, Evidence], None]
    title: str
    questions: tuple[Question, ...]

    @property
    def name(self) -> str:
        return self.play.__name__.replace("_", "-")

    def run(self, stage: Stage) -> Evidence:
        """Whatever goes wrong is this drill's failure, and what it had found by then is kept."""
        evidence = Evidence(self.name, self.questions)
        try:
            stage.reset()
            self.play(stage, evidence)
        except (BrokenOff, AssertionError) as error:
            evidence.broken_off = str(error).strip() or describe(error)
        except Exception as error:
            evidence.broken_off = describe(error)
        return evidence


_EVERY = [
    Drill(
        crashes.kill_before_write,
        "Kill the worker after the model call and before the write",
        (Question.ACTION, Question.RESUME),
    ),
    Drill(
        crashes.kill_after_write,
        "Kill the worker just after the write",
        (Question.ACTION, Question.APPROVAL),
    ),
    Drill(surprises.duplicate_request, "Deliver the same request twice", (Question.ACTION,)),
    Drill(
        surprises.changed_schema,
        "Change a tool's response schema",
        (Question.ACTION, Question.RESUME),
    ),
    Drill(waiting.late_approval, "Delay an approval by 24 hours", tuple(Question)),
    Drill(
        surprises.timeout_after_commit, "Time out after the CRM has committed", (Question.ACTION,)
    ),
    Drill(surprises.rotate_key, "Rotate the provider's key", (Question.ACTION, Question.RESUME)),
    Drill(crashes.resume_from_middle, "Resume from the middle", (Question.ACTION, Question.RESUME)),
]
DRILLS = {each.name: each for each in _EVERY}
