"""A write's rows before and after, and what they leave out."""

from tools.declaration.context import ToolContext
from tools.previews.kinds import RecordPreview, TablePreview
from tools.toolkits.sql.planning import Plan
from tools.toolkits.sql.values import Row, spelt

Preview = RecordPreview | TablePreview

MOST_RECORDS = 3
"""More rows than this are easier to read as tables."""


def preview(ctx: ToolContext) -> list[Preview]:
    plan = Plan(**ctx.facts)
    before = [_key_first(plan, row) for row in plan.before]
    after = [_key_first(plan, row) for row in plan.after]
    draw = _records if plan.count <= MOST_RECORDS else _tables
    return [*draw(plan, before, after), _unseen(plan)]


def _records(plan: Plan, before: list[Row], after: list[Row]) -> list[Preview]:
    if not before:
        return [RecordPreview(None, row, f"New row of {plan.table}") for row in after]
    if not after:
        return [RecordPreview(row, None, _title(plan, row)) for row in before]
    known = [{name: row[name] for name in row if name not in plan.computed} for row in before]
    pairs = zip(known, after, strict=True)
    return [RecordPreview(old, old | new, _title(plan, old)) for old, new in pairs]


def _tables(plan: Plan, before: list[Row], after: list[Row]) -> list[Preview]:
    rows = f"{plan.count} rows of {plan.table}"
    if not after:
        return [TablePreview(before, title=f"It deletes {rows}")]
    if before:
        return [
            TablePreview(before, title=f"Before: {rows}"),
            TablePreview(after, title="After: their keys, and the columns that are set"),
        ]
    # In one table, a column that a row leaves to its default would read as null.
    names = dict.fromkeys(name for row in after for name in row)
    filled = [dict.fromkeys(names, "(not given)") | row for row in after]
    return [TablePreview(filled, title=f"It inserts {rows}")]


def _unseen(plan: Plan) -> TablePreview:
    lines = [
        *([f"Trigger {name}", "It runs, and may change anything."] for name in plan.triggers),
        *([f"Cascade to {name}", "Rows there may change or be deleted."] for name in plan.cascades),
        *([f"Column {name}", "The database fills it in."] for name in plan.computed),
    ]
    none = ["Triggers, cascades, defaults", "None was found for this write."]
    return TablePreview(lines or [none], ["what", "effect"], "What this preview cannot see")


def _key_first(plan: Plan, row: Row) -> Row:
    return {name: row[name] for name in plan.key if name in row} | row


def _title(plan: Plan, row: Row) -> str:
    return f"{plan.table}: " + ", ".join(f"{name} {spelt(row.get(name))}" for name in plan.key)
