from approvals.models import User
from turns.models import Question
from turns.models.question import QuestionQuerySet


def listed_questions(user: User) -> QuestionQuerySet:
    """With all that a row shows."""
    return Question.objects.visible_to(user).select_related(
        "assignee", "item__turn__version__agent", "item__turn__requester"
    )


def open_for(user: User) -> QuestionQuerySet:
    """Soonest expiry first."""
    return listed_questions(user).filter(assignee=user).open().order_by("item__timeout_at", "pk")
