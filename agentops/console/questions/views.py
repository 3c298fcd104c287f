from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.conversation.views import place_of
from agentops.console.errors.views import status_of
from agentops.console.questions.rows import listed_questions, open_for
from agentops.console.schema_form.form import SchemaForm
from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.paging import page_of
from tools.base.errors import Conflict, Invalid
from turns.actions.answer import answer, find_question
from turns.models import AgentTurn, Artifact, ArtifactRole, Question


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    questions, tab = listed_questions(request.user), request.GET.get("show")
    if tab == "others":
        shown = questions.open().exclude(assignee=request.user).order_by("item__timeout_at", "pk")
    elif tab == "closed":
        shown = questions.exclude(pk__in=questions.open()).order_by("-created_at", "pk")
    else:
        shown, tab = open_for(request.user), "mine"
    context = {
        "title": _("Questions"),
        "tab": tab,
        "page": page_of(shown, request),
        "was_ever_asked": questions.filter(assignee=request.user).exists(),
    }
    return render(request, "console/questions/list.html", context)


@screen("GET", "POST")
def show(request: SignedInRequest, key: UUID) -> HttpResponse:
    user, status = request.user, 200
    question = find_question(key, user)
    turn, back = question.item.turn, request.POST.get("~back") or request.GET.get("~back")
    sees_turn = AgentTurn.objects.visible_to(user).filter(pk=turn.pk).exists()
    if request.method != "POST":
        form = SchemaForm.of_query(question.schema, request.GET)
    elif (form := SchemaForm.of_post(question.schema, request)).is_sent:
        try:
            form.trim()
            answer(key, actor=user, value=form.values().get("answer"))
            return redirect(place_of(turn)) if back and sees_turn else redirect(request.path)
        except (Conflict, Invalid) as refusal:
            form.show(refusal)
            status = status_of(refusal)
    context = {
        "title": _("Question"),
        "question": question,
        "turn": turn,
        "form": form,
        "offers_form": question.assignee == user and (question.status == "open" or status != 200),
        "may_be_refused": question.status == "answered" and not question.item.is_settled,
        "sees_turn": sees_turn,
        "files": _files_named_in(question) if sees_turn else [],
        "back": back,
    }
    return render(request, "console/questions/question.html", context, status=status)


def _files_named_in(question: Question) -> list[Artifact]:
    """The newest of each name, as it was when the question was put."""
    files = question.item.turn.artifacts.filter(
        role=ArtifactRole.FILE, created_at__lte=question.created_at
    )
    newest = {each.name: each for each in files.defer("content").order_by("created_at")}
    return [each for name, each in newest.items() if name in question.text]
