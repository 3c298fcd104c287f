from django.conf import settings
from django.urls import include, path
from django.views.generic import RedirectView

from agentops.health import healthz

urlpatterns = [
    path("", RedirectView.as_view(url="/admin/")),
    path("healthz", healthz),
    path("api/v1/", include("agentops.api.urls")),
    *([path("admin/demo/", include("agentops.demo.urls"))] if settings.DEMO else []),
    path("admin/", include("agentops.console.urls")),
]
