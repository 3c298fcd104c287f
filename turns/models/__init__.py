from turns.models.agent import Agent, AgentKind, AgentVersion
from turns.models.artifact import Artifact
from turns.models.draft import Draft
from turns.models.event import AgentEvent, Event
from turns.models.item import AgentPlanItem, ItemKind, ItemRequest, ItemStatus
from turns.models.job import BackgroundJob, JobStatus
from turns.models.session import SessionContext
from turns.models.turn import AgentTurn, Outcome, TurnStatus, Wait

__all__ = [
    "Agent",
    "AgentEvent",
    "AgentKind",
    "AgentPlanItem",
    "AgentTurn",
    "AgentVersion",
    "Artifact",
    "BackgroundJob",
    "Draft",
    "Event",
    "ItemKind",
    "ItemRequest",
    "ItemStatus",
    "JobStatus",
    "Outcome",
    "SessionContext",
    "TurnStatus",
    "Wait",
]
