"""The admin site. It admits people by role, not by `is_staff`.

No model is registered, so no record has an add, change or delete page. Rows change only through
the actions that the screens call. The admin's own login view is not routed, since it knows no
second factor.
"""

from functools import wraps
from typing import Any

from django.contrib.admin import AdminSite
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, URLResolver, path
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_protect

from agentops.console.routes import ENTRANCE, ROUTES
from agentops.console.screen import View
from agentops.login.admission import Standing, standing

BEFORE_ENROLMENT = {"admin:enrol", "admin:reauthenticate", "admin:logout"}


class ConsoleSite(AdminSite):
    site_header = site_title = "AgentOps Console"

    def has_permission(self, request: HttpRequest) -> bool:
        return standing(request) is Standing.ADMITTED

    def admin_view(self, view: View, cacheable: bool = False) -> View:  # type: ignore[override]
        @wraps(view)
        def guarded(request: HttpRequest, **parameters: Any) -> HttpResponseBase:
            name = request.resolver_match.view_name if request.resolver_match else ""
            match standing(request):
                case Standing.VISITOR if name == "admin:logout":
                    return redirect("admin:login")
                case Standing.VISITOR:
                    return redirect_to_login(request.get_full_path())
                case Standing.MUST_ENROL if name not in BEFORE_ENROLMENT:
                    return redirect("admin:enrol")
            return view(request, **parameters)

        return csrf_protect(never_cache(guarded))

    def _leave(self, request: HttpRequest) -> HttpResponse:
        return self.logout(request) if request.method == "POST" else redirect("admin:index")

    def get_urls(self) -> list[URLPattern | URLResolver]:
        return [
            *(path(at, never_cache(view), name=name) for at, view, name in ENTRANCE),
            path("logout/", self.admin_view(self._leave), name="logout"),
            *(path(at, self.admin_view(view), name=name) for at, view, name in ROUTES),
        ]


site = ConsoleSite(name="admin")
