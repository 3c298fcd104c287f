import json
from uuid import UUID

from django.utils.translation import gettext as _
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from approvals.models import User
from tools.base import canonical
from tools.base.errors import Conflict, FieldError, Forbidden, Invalid, NotFound
from tools.base.secrets import vault
from tools.base.text import shorten, visible
from tools.declaration.parameters import within_limit
from tools.declaration.schemas import has_secrets, map_secrets
from turns.engine.events import digest, record
from turns.engine.files import attach_files
from turns.engine.locks import changing
from turns.engine.scheduling import wake
from turns.models import Event, Question


def find_question(question_id: UUID, user: User) -> Question:
    questions = Question.objects.visible_to(user).select_related("item", "assignee")
    if question := questions.filter(pk=question_id).first():
        return question
    raise NotFound(_("There is no such question, or you may not see it."))


def answer(question_id: UUID, *, actor: User, value: object) -> Question:
    question = find_question(question_id, actor)
    if question.assignee_id != actor.pk:
        message = _("This question is for %(name)s.") % {"name": question.assignee}
        raise Forbidden(message, code="not_your_question")
    given = {"answer": json.loads(within_limit(canonical.dumps(value)))}
    _check(question, given["answer"])
    with question.item.turn.session.vault():
        text = canonical.dumps(map_secrets(question.schema, given, vault().seal)["answer"])
    with changing(question.item.turn_id) as turn:
        question = find_question(question_id, actor)
        if question.status != "open":
            raise Conflict(_already_closed(question), code="not_open")
        attach_files(turn, text, actor=actor)
        question.answer_text, question.refusal = text, ""
        question.save(update_fields=["answer_text", "refusal"])
        answer_digest = digest(turn, text)
        record(
            turn,
            Event.QUESTION_ANSWERED,
            actor=actor,
            item=question.item,
            answer_digest=answer_digest,
        )
        wake(turn)
    return question


def _already_closed(question: Question) -> str:
    return {
        "answered": _("This question is already answered."),
        "expired": _("This question is already expired."),
        "withdrawn": _("This question is already withdrawn."),
    }[question.status]


def _check(question: Question, value: object) -> None:
    """Only the playbook has the Python type. If that refuses the answer, it asks again."""
    formats = Draft202012Validator.FORMAT_CHECKER
    validator = Draft202012Validator(question.schema, format_checker=formats)
    if fault := best_match(validator.iter_errors({"answer": value})):
        message = visible(shorten(fault.message, 300))
        if has_secrets(question.schema):  # The validator's own words quote the value.
            message = _("This does not meet the question's “%(rule)s”.")
            if isinstance(fault.validator_value, int | str):
                message = _("This does not meet the question's “%(rule)s”: %(value)s.")
            message %= {"rule": fault.validator, "value": fault.validator_value}
        raise Invalid(fields=[FieldError(tuple(fault.absolute_path), message)])
