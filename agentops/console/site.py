"""The admin site. It admits people by role, not by `is_staff`.

No model is registered, so no record has an add, change or delete page. Rows change only through
the actions that the screens call.
"""

from django.contrib.admin import AdminSite
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, URLResolver, path

from agentops.console.account.forms import LoginForm
from agentops.console.routes import ROUTES
from approvals.models import User


class ConsoleSite(AdminSite):
    site_header = site_title = "AgentOps Console"
    login_form = LoginForm
    login_template = "console/account/login.html"

    def has_permission(self, request: HttpRequest) -> bool:
        return isinstance(request.user, User) and bool(request.user.roles)

    def _leave(self, request: HttpRequest) -> HttpResponse:
        return self.logout(request) if request.method == "POST" else redirect("admin:index")

    def get_urls(self) -> list[URLPattern | URLResolver]:
        return [
            path("login/", self.login, name="login"),
            path("logout/", self.admin_view(self._leave), name="logout"),
            *(path(at, self.admin_view(view), name=name) for at, view, name in ROUTES),
        ]


site = ConsoleSite(name="admin")
