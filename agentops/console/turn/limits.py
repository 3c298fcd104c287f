"""A turn's limits beside what it has used, and the forms that raise them."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agentops.console.action_form import ActionForm, Prose
from agentops.console.turn.waiting import moment
from agentops.presenting.time_field import TimeInUtc
from agentops.presenting.turn.figures import dollars
from tools.base import clock
from tools.base.errors import Invalid
from tools.base.limits import MOST_DOLLARS, MOST_STEPS, MOST_TOKENS
from tools.base.spellings.numbers import read_number, written
from turns.engine.limits import spent_by
from turns.models import AgentKind, AgentTurn
from turns.reports.kin import Spending
from turns.reports.tree import Tree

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
        words = gettext("%(used)s of %(limit)s") % {"used": written(used), "limit": written(limit)}
        return cls(label, words, min(100, used * 100 // limit))

    @classmethod
    def of_dollars(cls, label: str, used: Decimal | None, limit: Decimal) -> "Usage":
        if used is None:
            return cls(label, gettext("Not known, of %(limit)s") % {"limit": dollars(limit)}, 0)
        amounts = {"used": dollars(round(used, 4)), "limit": dollars(limit)}
        words = gettext("%(used)s of %(limit)s") % amounts
        return cls(label, words, min(100, int(used * 100 / limit)))


def usage_of(turn: AgentTurn, steps: int, spent: Spending | Tree) -> list[Usage]:
    tokens = spent.tokens
    spending = [
        Usage.of_count(gettext("Tokens"), tokens, turn.token_limit),
        Usage.of_dollars(gettext("Cost"), spent.cost, turn.cost_limit),
    ]
    spends = tokens or turn.kind == AgentKind.MODEL
    taken = Usage.of_count(gettext("Steps"), steps, turn.step_limit)
    return [taken, *(spending if spends else [])]


def _plain(typed: Any, *, is_whole: bool) -> Any:
    """A number in the person's own format, spelt as Django's fields read it."""
    try:
        return str(read_number(typed, is_whole=is_whole)) if typed and typed.strip() else ""
    except Invalid as error:
        raise forms.ValidationError(str(error)) from None


class DollarsField(forms.DecimalField):
    def __init__(self, **options: Any) -> None:
        widget = forms.TextInput({"inputmode": "decimal"})
        super().__init__(max_digits=15, decimal_places=8, widget=widget, **options)

    def to_python(self, value: Any) -> Any:
        return super().to_python(_plain(value, is_whole=False))


class CountField(forms.IntegerField):
    def __init__(self, **options: Any) -> None:
        widget = forms.TextInput({"inputmode": "numeric"})
        super().__init__(required=False, widget=widget, **options)

    def to_python(self, value: Any) -> Any:
        return super().to_python(_plain(value, is_whole=True))


class LimitsForm(ActionForm):
    deadline = TimeInUtc(
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
    )
    steps = CountField(label=_("Steps"))
    tokens = CountField(label=_("Tokens"))
    cost = DollarsField(label=_("Cost, in US dollars"), required=False)
    reason = Prose(required=False, label=_("Reason (optional)"))

    def __init__(self, data: Any, turn: AgentTurn) -> None:
        super().__init__(data)
        zone = timezone.get_current_timezone_name()
        self.fields["deadline"].label = gettext("Deadline, in %(zone)s") % {"zone": zone}
        present = {
            "deadline": moment(turn.deadline),
            "steps": written(turn.step_limit),
            "tokens": written(turn.token_limit),
            "cost": dollars(turn.cost_limit),
        }
        for name, limit in present.items():
            self.fields[name].help_text = gettext("Now %(limit)s.") % {"limit": limit}

    @classmethod
    def for_stop(cls, turn: AgentTurn) -> "LimitsForm | None":
        """Only the limit that the turn stopped at, with a higher one filled in."""
        if (name := FIELD_OF_CODE.get(turn.error_code)) is None:
            return None
        tokens, cost = spent_by(turn)  # A task stops at what its whole family has spent.
        higher = {
            "deadline": clock.now() + timedelta(days=1),
            "steps": min(2 * turn.step_limit, MOST_STEPS),
            "tokens": min(2 * max(turn.token_limit, tokens), MOST_TOKENS),
            "cost": _doubled(max(turn.cost_limit, cost)),
        }
        form = cls(None, turn)
        form.fields, form.initial = {name: form.fields[name]}, {name: higher[name]}
        return form


class BudgetForm(ActionForm):
    daily_cost = DollarsField(
        label=_("Today's budget, in US dollars"),
        help_text=_("For all of the agent's turns, until midnight UTC."),
    )

    @classmethod
    def above(cls, spent: Decimal, budget: Decimal | None) -> "BudgetForm":
        return cls(initial={"daily_cost": _doubled(max(spent, budget or 0))})


def _doubled(amount: Decimal | int) -> str:
    return written(min(max(2 * amount, Decimal("0.01")), MOST_DOLLARS), 2)
