"""The routes of a demo home. The tests' own home is not one, and routes load once."""

from django.urls import include, path

from agentops import urls

urlpatterns = [path("admin/demo/", include("agentops.demo.urls")), *urls.urlpatterns]
