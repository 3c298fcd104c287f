"""A rule as typed fields. Each is named by its place in the rule, as in `when.0.op`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from django.utils.translation import gettext as _

from agentops.presenting.rules import spelling
from approvals.rules.spec import SUBJECTS, Condition, RuleSpec
from tools.base.errors import FieldError, Invalid, Refused
from tools.base.limits import DAY
from tools.base.text import storable

DURATIONS = (
    "expires_seconds",
    "remind_after_seconds",
    "escalate_after_seconds",
    "fresh_login_seconds",
)
SWITCHES = ("requester_may_approve", "editor_may_approve")
PLAIN = ("name", "effect", "tool", "agent", "escalate_to", *DURATIONS, *SWITCHES)
BLANK_ROWS = {
    "when": {"subject": "argument", "name": "", "op": "==", "value": "", "per": "", "window": ""},
    "stages": {"reviewers": "", "quorum": "1"},
}
MOST_ROWS = 200
MEMBERSHIPS = ("group", "label", "mode")

Texts = dict[str, str]


@dataclass(frozen=True)
class Field:
    name: str
    text: str
    error: str


class RuleForm:
    def __init__(self, texts: Texts, rows: dict[str, list[Texts]]) -> None:
        self.texts, self.rows = texts, rows
        self.errors: dict[str, str] = {}
        self.problems: list[str] = []
        """Faults that belong to no field."""
        self.focus = ""

    @classmethod
    def blank(cls) -> Self:
        texts = dict.fromkeys(PLAIN, "") | {"effect": "require"}
        return cls(texts, {table: [dict(row)] for table, row in BLANK_ROWS.items()})

    @classmethod
    def of_spec(cls, spec: RuleSpec) -> Self:
        texts = {
            "name": spec.name,
            "effect": spec.effect,
            "tool": "" if spec.tool == ["*"] else ", ".join(spec.tool),
            "agent": "" if spec.agent == ["*"] else ", ".join(spec.agent),
            "escalate_to": spec.escalate_to,
            **{name: spelling.spell_duration(getattr(spec, name)) for name in DURATIONS},
            **{name: "on" if getattr(spec, name) else "" for name in SWITCHES},
        }
        stages = [
            {"reviewers": one.reviewers, "quorum": str(one.quorum)} for one in spec.all_stages
        ]
        return cls(texts, {"when": list(map(_row_of, spec.when)), "stages": stages})

    @classmethod
    def of_post(cls, post: Mapping[str, Any]) -> Self:
        def text(name: str) -> str:
            return storable(str(post.get(name, ""))).strip()

        rows = {
            table: [
                {key: text(f"{table}.{at}.{key}") for key in blank}
                for at in range(MOST_ROWS)
                if f"{table}.{at}.{next(iter(blank))}" in post
            ]
            for table, blank in BLANK_ROWS.items()
        }
        return cls({name: text(name) for name in PLAIN}, rows)

    def change_rows(self, *, add: str, remove: str) -> None:
        table, _dot, number = remove.partition(".")
        if add in self.rows:
            self.focus = f"{add}.{len(self.rows[add])}"
            self.rows[add].append(dict(BLANK_ROWS[add]))
        elif table in self.rows:
            self.focus = table
            self.rows[table] = [row for at, row in enumerate(self.rows[table]) if str(at) != number]

    def written(self) -> dict[str, Any]:
        """The rule as agentops.toml would have it. Only spelling is checked here."""
        self.rows["when"] = [row for row in self.rows["when"] if row["name"] or row["value"]]
        rule: dict[str, Any] = {name: self.texts[name] for name in ("name", "effect")}
        if not rule["name"]:
            self.errors["name"] = _("Give the rule a name.")
        for name in ("tool", "agent"):
            rule[name] = re.findall(r"[^,\s]+", self.texts[name]) or ["*"]
        rule["when"] = [self._condition(at, row) for at, row in enumerate(self.rows["when"])]
        if rule["effect"] == "require":
            rule |= self._terms()
        if self.errors:
            raise Invalid()
        return rule

    def show(self, refusal: Refused) -> None:
        faults = refusal.fields if isinstance(refusal, Invalid) else ()
        for fault in faults:
            place = ".".join(map(str, fault.path[: 2 if fault.path[:1] in _TABLES else 1]))
            place = "stages.0" if place in BLANK_ROWS["stages"] else place
            if place in PLAIN or "." in place:
                self.errors.setdefault(place, fault.message)
            else:
                self.problems.append(_reworded(fault))
        if not faults and str(refusal):
            self.problems.append(str(refusal))

    @property
    def fields(self) -> dict[str, Field]:
        return {name: Field(name, self.texts[name], self.errors.get(name, "")) for name in PLAIN}

    @property
    def tables(self) -> dict[str, list[Texts]]:
        return {
            table: [
                row | {"place": f"{table}.{at}", "error": self.errors.get(f"{table}.{at}", "")}
                for at, row in enumerate(rows)
            ]
            for table, rows in self.rows.items()
        }

    @property
    def carried(self) -> Texts:
        """Every field, for a page that sends them on unseen."""
        return self.texts | {
            f"{table}.{at}.{key}": text
            for table, rows in self.rows.items()
            for at, row in enumerate(rows)
            for key, text in row.items()
        }

    def _condition(self, at: int, row: Texts) -> dict[str, Any]:
        place, subject, op = f"when.{at}", row["subject"], row["op"]
        if subject not in SUBJECTS or not row["name"]:
            self.errors[place] = _("Say what it is about, by name.")
        condition: dict[str, Any] = {subject: row["name"], "op": op}
        if subject in MEMBERSHIPS:
            if op not in ("==", "!="):
                self.errors[place] = _("A %(subject)s goes with “is” or “is not”.") % {
                    "subject": subject
                }
            return condition
        if not row["value"]:
            self.errors[place] = _('Give a value. For empty text, type "".')
        read = spelling.read_values if op in ("in", "not_in") else spelling.read_value
        condition["value"] = read(row["value"])
        if subject == "total":
            window = self._seconds(place, row["window"])
            condition |= {"per": row["per"], "window_seconds": DAY if window is None else window}
        return condition

    def _terms(self) -> dict[str, Any]:
        stages = []
        for at, row in enumerate(self.rows["stages"]):
            if not re.fullmatch(r"[0-9]{1,9}", row["quorum"]):
                self.errors[f"stages.{at}"] = _("Say how many people, like 2.")
                continue
            stages.append({"reviewers": row["reviewers"], "quorum": int(row["quorum"])})
        return {
            **(stages[0] if len(stages) == 1 else {"stages": stages}),
            "escalate_to": self.texts["escalate_to"],
            **{name: self._seconds(name, self.texts[name]) for name in DURATIONS},
            **{name: bool(self.texts[name]) for name in SWITCHES},
        }

    def _seconds(self, place: str, text: str) -> float | None:
        try:
            return spelling.read_duration(text) if text else None
        except ValueError as error:
            self.errors[place] = str(error)
            return None


_TABLES = [(table,) for table in BLANK_ROWS]


def _reworded(fault: FieldError) -> str:
    if fault.message.removesuffix(".") == _("Give escalate_to and escalate_after_seconds together"):
        return _("To escalate, give both the group and the time.")
    return str(fault)


def _row_of(condition: Condition) -> Texts:
    return {
        "subject": condition.subject,
        "name": condition.name,
        "op": condition.op,
        "value": "" if condition.value is None else spelling.spell_value(condition.value),
        "per": condition.per,
        "window": spelling.spell_duration(condition.window_seconds) if condition.total else "",
    }
