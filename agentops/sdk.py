"""All that a toolkit imports."""

from pydantic import SecretStr

from tools.base.errors import DeclarationError
from tools.base.text import markdown_text
from tools.declaration.context import ArtifactUnavailable, ToolContext
from tools.declaration.errors import Retryable, ToolError
from tools.declaration.files import File
from tools.declaration.retry import Retry
from tools.declaration.tool import tool
from tools.previews.kinds import DiffPreview, MailPreview, PdfPreview, RecordPreview, TablePreview
from tools.workspaces.by_shell import ShellWorkspace
from tools.workspaces.connector import Connector
from tools.workspaces.errors import Denied, Missing, Unreachable, Vanished, WorkspaceError
from tools.workspaces.interface import Entry, Found, Match, Ran, Stat, Workspace
from tools.workspaces.settings import WorkspaceSettings
from turns.planners.playbook.declaration import playbook
from turns.planners.playbook.delegating import Task
from turns.planners.playbook.errors import (
    InvalidOutput,
    Rejected,
    StepFailed,
    TaskCancelled,
    TaskFailed,
    TimedOut,
)
from turns.planners.playbook.run import Run
from turns.toolkits.memory import forget, forget_shared, recall, remember, remember_shared

__all__ = [
    "ArtifactUnavailable",
    "Connector",
    "DeclarationError",
    "Denied",
    "DiffPreview",
    "Entry",
    "File",
    "Found",
    "InvalidOutput",
    "MailPreview",
    "Match",
    "Missing",
    "PdfPreview",
    "Ran",
    "RecordPreview",
    "Rejected",
    "Retry",
    "Retryable",
    "Run",
    "SecretStr",
    "ShellWorkspace",
    "Stat",
    "StepFailed",
    "TablePreview",
    "Task",
    "TaskCancelled",
    "TaskFailed",
    "TimedOut",
    "ToolContext",
    "ToolError",
    "Unreachable",
    "Vanished",
    "Workspace",
    "WorkspaceError",
    "WorkspaceSettings",
    "forget",
    "forget_shared",
    "markdown_text",
    "playbook",
    "recall",
    "remember",
    "remember_shared",
    "tool",
]
