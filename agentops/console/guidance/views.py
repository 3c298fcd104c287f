from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.guidance import Catalogue, sessions_with


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    catalogue, words = Catalogue(request.user), request.GET.get("q", "").strip()
    roles, skills = catalogue.roles(), catalogue.skills()
    context = {
        "title": _("Roles and skills"),
        "words": words,
        "has_any": bool(roles or skills),
        "roles": [each for each in roles if each.matches(words)],
        "skills": [each for each in skills if each.matches(words)],
        "faults": sum(map(bool, [r.obstacle for r in roles] + [s.obstacle for s in skills])),
    }
    return render(request, "console/guidance/list.html", context)


@screen("GET")
def show_role(request: SignedInRequest, name: str) -> HttpResponse:
    entry = Catalogue(request.user).role(name)
    context = {"title": name, "entry": entry, "sessions": sessions_with(name, request.user)}
    return render(request, "console/guidance/role.html", context)


@screen("GET")
def show_skill(request: SignedInRequest, name: str) -> HttpResponse:
    catalogue = Catalogue(request.user)
    files, has_more = catalogue.files_of(entry := catalogue.skill(name))
    context = {
        "title": name,
        "entry": entry,
        "files": files,
        "has_more_files": has_more,
        # A template would take a key named `items` for the method.
        "metadata": entry.content.metadata.items() if entry.content else (),
    }
    return render(request, "console/guidance/skill.html", context)
