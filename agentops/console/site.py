"""The admin site. It admits people by role, not by `is_staff`."""

from uuid import UUID

from django.contrib.admin import AdminSite
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, URLResolver, path

from approvals.models import User


class ConsoleSite(AdminSite):
    site_header = site_title = "AgentOps Console"

    def has_permission(self, request: HttpRequest) -> bool:
        return isinstance(request.user, User) and bool(request.user.roles)

    def get_urls(self) -> list[URLPattern | URLResolver]:
        routes = {
            "turns": "turns/",
            "turn": "turns/<uuid:key>/",
            "inbox": "inbox/",
            "request": "requests/<uuid:key>/",
            "my_requests": "mine/",
            "new_task": "new/<str:key>/",
        }
        view = self.admin_view(self.screen)
        return [*(path(at, view, name=name) for name, at in routes.items()), *super().get_urls()]

    def screen(self, request: HttpRequest, key: UUID | str = "") -> HttpResponse:
        return self.index(request)


site = ConsoleSite(name="admin")
