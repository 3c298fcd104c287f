"""Whether a conversation fits a model, and where to cut it if not."""

from dataclasses import dataclass

from turns.context.entries import Entry
from turns.context.history import History, Items
from turns.context.prompt import Prompt
from turns.context.restating import REQUEST_SHARE, STEPS_SHARE
from turns.context.setup import Setup
from turns.models import Artifact
from turns.providers.access import model_settings
from turns.providers.estimates import estimate
from turns.providers.windows import window_of

SUMMARY_SHARE, LONGEST_SUMMARY = 0.2, 4000
KEPT_SHARE = 1 - SUMMARY_SHARE - 2 * REQUEST_SHARE - STEPS_SHARE
"""Of the room: what recent messages can take while the opening is as large as it may get."""


@dataclass(frozen=True)
class Overflow:
    """A prompt that proved too long, whatever the settings say."""

    model: str
    history_tokens: int


class Fit:
    """The conversation as it is now, against one model's window. Sizes are estimates."""

    def __init__(
        self, history: History, items: Items, setup: Setup, model: str, overflows: list[Overflow]
    ) -> None:
        self.history, self.setup, self.model = history, setup, model
        self.entries, self.window = history.entries(items), window_of(model)
        self.tools = setup.declared_tools(with_artifacts=self._names_an_artifact())
        self.density = next((e.density for e in reversed(self.entries) if e.model == model), 1.0)
        self.head_tokens = estimate([setup.system, self.tools])
        self.history_tokens = estimate(history.opening) + sum(e.tokens for e in self.entries)
        budget = min(window_of(each).budget for each in [model, *(o.model for o in overflows)])
        self.room = int(budget / self.density) - self.head_tokens
        """For history."""
        self.room = min([self.room, *(each.history_tokens // 2 for each in overflows)])

    @property
    def tokens(self) -> int:
        return self.head_tokens + self.history_tokens

    @property
    def summary_tokens(self) -> int:
        return max(min(int(self.room * SUMMARY_SHARE), LONGEST_SUMMARY), 60)

    @property
    def needs_compaction(self) -> bool:
        """If nothing can go, the provider is left to judge. Our figure is only an estimate."""
        return self.history_tokens > self.room and self.can_compact

    @property
    def can_compact(self) -> bool:
        return self.room > 0 and bool(self._removable)

    def middle(self) -> list[Entry]:
        """What a summary should replace: all but the recent messages, as far as those fit."""
        removable, messages = self._removable, len(self.entries) - len(self._removable)
        tokens = sum(each.tokens for each in self.entries[len(removable) :])
        end, most = len(removable), self._room_for_recent()
        while end > 1 and messages < self.window.keep_recent_messages:
            if (tokens := tokens + removable[end - 1].tokens) > most:
                break
            end -= 1
            messages += len(removable[end].messages)
        return removable[:end]

    def prompt(self) -> Prompt:
        prompt = Prompt(self.model, self.setup.system, self.tools)
        prompt.add("user", self.history.opening)
        reads = model_settings(self.model).reads
        for entry in self.entries:
            prompt.add_entry(entry, reads=reads)
        return prompt

    @property
    def _removable(self) -> list[Entry]:
        """A request is never summarised before the model has seen it."""
        return self.entries[:-1] if self.entries and self.entries[-1].is_request else self.entries

    def _room_for_recent(self) -> float:
        """By what the opening takes now, if that is less than it may. A second round mends it."""
        opening = estimate(self.history.opening) + self.summary_tokens
        return max(self.room * KEPT_SHARE, self.room * (1 - REQUEST_SHARE) - opening)

    def _names_an_artifact(self) -> bool:
        if any(entry.names_an_artifact for entry in self.entries):
            return True
        summary = self.history.summary
        return bool(summary and Artifact.objects.filter(turn__session=summary.session_id).exists())
