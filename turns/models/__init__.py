from turns.models.agent import Agent, AgentKind, AgentVersion
from turns.models.artifact import Artifact, ArtifactRole, Upload
from turns.models.attempt import UnknownAttempt
from turns.models.batch import Batch, BatchEntry, BatchFile, BatchRow, ReplacedTurn
from turns.models.brief import Brief
from turns.models.callback import Callback, CallbackStatus
from turns.models.cluster import WorkerCluster
from turns.models.context import PinnedNote, SentPrompt, Summary
from turns.models.draft import Draft
from turns.models.evaluation import EvalCase, EvalResult, EvalRun, EvalSet
from turns.models.event import AgentEvent, Event
from turns.models.figures import FigureBookmark, Reading, ReadTurn, Tally
from turns.models.item import AgentPlanItem, ItemKind, ItemRequest, ItemStatus
from turns.models.job import BackgroundJob, JobStatus
from turns.models.key import KeyRecord
from turns.models.label import SessionLabel
from turns.models.memory import Memory, MemoryScope
from turns.models.notification import Delivery, DeliveryStatus, MutedKind, Notice, NoticeKind
from turns.models.pause import Pause, PauseScope
from turns.models.preview import RequestPreview
from turns.models.question import Question
from turns.models.replay import Replay
from turns.models.retention import Erasure, LegalHold
from turns.models.schedule import Schedule, ScheduleRun, ScheduleRunStatus
from turns.models.service import Service
from turns.models.session import SessionContext, SessionMember
from turns.models.signal import Signal
from turns.models.spend import DailySpend
from turns.models.telemetry import AgentTotals, CallerSpan, CountedUsage, EventCursor
from turns.models.turn import AgentTurn, Outcome, TurnStatus, Wait
from turns.models.webhook import (
    WebhookCause,
    WebhookDelivery,
    WebhookOutcome,
    WebhookReceipt,
)
from turns.models.workspace import PlaceLabel, SessionWorkspace

__all__ = [
    "Agent",
    "AgentEvent",
    "AgentKind",
    "AgentPlanItem",
    "AgentTotals",
    "AgentTurn",
    "AgentVersion",
    "Artifact",
    "ArtifactRole",
    "BackgroundJob",
    "Batch",
    "BatchEntry",
    "BatchFile",
    "BatchRow",
    "Brief",
    "Callback",
    "CallbackStatus",
    "CallerSpan",
    "CountedUsage",
    "DailySpend",
    "Delivery",
    "DeliveryStatus",
    "Draft",
    "Erasure",
    "EvalCase",
    "EvalResult",
    "EvalRun",
    "EvalSet",
    "Event",
    "EventCursor",
    "FigureBookmark",
    "ItemKind",
    "ItemRequest",
    "ItemStatus",
    "JobStatus",
    "KeyRecord",
    "LegalHold",
    "Memory",
    "MemoryScope",
    "MutedKind",
    "Notice",
    "NoticeKind",
    "Outcome",
    "Pause",
    "PauseScope",
    "PinnedNote",
    "PlaceLabel",
    "Question",
    "ReadTurn",
    "Reading",
    "ReplacedTurn",
    "Replay",
    "RequestPreview",
    "Schedule",
    "ScheduleRun",
    "ScheduleRunStatus",
    "SentPrompt",
    "Service",
    "SessionContext",
    "SessionLabel",
    "SessionMember",
    "SessionWorkspace",
    "Signal",
    "Summary",
    "Tally",
    "TurnStatus",
    "UnknownAttempt",
    "Upload",
    "Wait",
    "WebhookCause",
    "WebhookDelivery",
    "WebhookOutcome",
    "WebhookReceipt",
    "WorkerCluster",
]
