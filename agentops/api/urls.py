from django.urls import path, re_path

from agentops.api import reference
from agentops.api.endpoints import unknown_path
from agentops.api.resources import agents, approvals, artifacts, doubts, events, jobs, me, turns

app_name = "api"
urlpatterns = [
    path("agents", agents.AgentList.as_view()),
    path("agents/<str:agent>", agents.AgentDetail.as_view()),
    path("agents/<str:agent>/<str:session>", agents.Submit.as_view()),
    path("turns", turns.TurnList.as_view()),
    path("turns/<uuid:id>", turns.TurnDetail.as_view(), name="turn"),
    path("turns/<uuid:id>/events", events.EventList.as_view()),
    path("turns/<uuid:id>/cancel", turns.Cancel.as_view()),
    path("turns/<uuid:id>/retry", turns.Retry.as_view()),
    path("items/<uuid:id>/resolve", doubts.Resolve.as_view()),
    path("items/<uuid:id>/look", doubts.Look.as_view()),
    path("approvals", approvals.RequestList.as_view()),
    path("approvals/<uuid:id>", approvals.RequestDetail.as_view()),
    path("approvals/<uuid:id>/approve", approvals.Approve.as_view()),
    path("approvals/<uuid:id>/reject", approvals.Reject.as_view()),
    path("approvals/<uuid:id>/edit", approvals.Edit.as_view()),
    path("approvals/<uuid:id>/recheck", approvals.Recheck.as_view()),
    path("artifacts/<uuid:id>", artifacts.Download.as_view(), name="artifact"),
    path("jobs", jobs.JobList.as_view()),
    path("jobs/<uuid:id>", jobs.JobDetail.as_view()),
    path("me", me.Me.as_view()),
    path("schema", reference.Schema.as_view(), name="schema"),
    path("docs", reference.Docs.as_view(), name="docs"),
    re_path("", unknown_path),
]
