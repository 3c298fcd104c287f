from django.urls import path

from agentops.console.site import site

urlpatterns = [path("", site.urls)]
