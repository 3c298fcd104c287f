"""A turn's limits beside what it has used, and the forms that raise them."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any

from django import forms

from agentops.console.action_form import ActionForm, Prose
from tools.base import clock
from tools.base.limits import MOST_DOLLARS, MOST_STEPS, MOST_TOKENS
from turns.engine.limits import dollars
from turns.models import AgentKind, AgentTurn

FIELD_OF_CODE = {
    "deadline": "deadline",
    "step_limit": "steps",
    "token_limit": "tokens",
    "cost_limit": "cost",
}


@dataclass(frozen=True)
class Usage:
    label: str
    words: str
    percent: int

    @classmethod
    def of_count(cls, label: str, used: int, limit: int) -> "Usage":
        return cls(label, f"{used:,} of {limit:,}", min(100, used * 100 // limit))

    @classmethod
    def of_dollars(cls, label: str, used: Decimal | None, limit: Decimal) -> "Usage":
        if used is None:
            return cls(label, f"Not known, of {dollars(limit)}", 0)
        words = f"{dollars(round(used, 4))} of {dollars(limit)}"
        return cls(label, words, min(100, int(used * 100 / limit)))


def usage_of(turn: AgentTurn, steps: int) -> list[Usage]:
    tokens = turn.input_tokens + turn.output_tokens
    spending = [
        Usage.of_count("Tokens", tokens, turn.token_limit),
        Usage.of_dollars("Cost", turn.cost, turn.cost_limit),
    ]
    spends = tokens or turn.version.kind == AgentKind.MODEL
    return [Usage.of_count("Steps", steps, turn.step_limit), *(spending if spends else [])]


def _dollars_field(label: str, **options: Any) -> forms.DecimalField:
    widget = forms.TextInput({"inputmode": "decimal"})
    return forms.DecimalField(
        label=label, max_digits=15, decimal_places=8, widget=widget, **options
    )


def _count_field() -> forms.IntegerField:
    return forms.IntegerField(required=False, widget=forms.TextInput({"inputmode": "numeric"}))


class LimitsForm(ActionForm):
    deadline = forms.DateTimeField(
        required=False,
        label="Deadline, in UTC",
        widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
    )
    steps = _count_field()
    tokens = _count_field()
    cost = _dollars_field("Cost, in US dollars", required=False)
    reason = Prose(required=False, label="Reason (optional)")

    def __init__(self, data: Any, turn: AgentTurn) -> None:
        super().__init__(data)
        self.fields["deadline"].help_text = f"Now {turn.deadline:%d %b %Y, %H:%M}."
        self.fields["steps"].help_text = f"Now {turn.step_limit:,}."
        self.fields["tokens"].help_text = f"Now {turn.token_limit:,}."
        self.fields["cost"].help_text = f"Now {dollars(turn.cost_limit)}."

    @classmethod
    def for_stop(cls, turn: AgentTurn) -> "LimitsForm | None":
        """Only the limit that the turn stopped at, with a higher one filled in."""
        if (name := FIELD_OF_CODE.get(turn.error_code)) is None:
            return None
        tokens = max(turn.token_limit, turn.input_tokens + turn.output_tokens)
        higher = {
            "deadline": clock.now() + timedelta(days=1),
            "steps": min(2 * turn.step_limit, MOST_STEPS),
            "tokens": min(2 * tokens, MOST_TOKENS),
            "cost": _doubled(max(turn.cost_limit, turn.cost or 0)),
        }
        form = cls(None, turn)
        form.fields, form.initial = {name: form.fields[name]}, {name: higher[name]}
        return form


class BudgetForm(ActionForm):
    daily_cost = _dollars_field(
        "Today's budget, in US dollars",
        help_text="For all of the agent's turns, until midnight UTC.",
    )

    @classmethod
    def above(cls, spent: Decimal, budget: Decimal | None) -> "BudgetForm":
        return cls(initial={"daily_cost": _doubled(max(spent, budget or 0))})


def _doubled(amount: Decimal | int) -> str:
    return f"{min(max(2 * amount, Decimal('0.01')), MOST_DOLLARS):.2f}"
