import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from approvals.models import Rule, RuleVersion
from tests.agentops.console.pages import post, visit
from tests.support.people import UserFactory, reviewer
from tools.declaration.registry import loaded_tools
from turns.actions.rules import save_rule

LARGE = {
    "name": "Large refunds",
    "effect": "require",
    "tool": "refund_order",
    "when": [{"argument": "amount", "op": ">", "value": 100}],
    "quorum": 2,
}
TYPED = {
    "name": "Large refunds",
    "tool": "refund_order",
    "when.0.name": "amount",
    "when.0.op": ">",
    "when.0.value": "100",
    "stages.0.quorum": "2",
}


@pytest.fixture
def abe(db):
    return UserFactory(username="abe", holds=["admin"])


def page_of(user, version):
    return visit(user, f"/admin/rules/{version.rule_id}/")


def test_a_rule_is_saved_only_after_its_preview(engine, refund, ada, ravi):
    engine.run("refund", order_id="7", amount="5")
    preview = visit(ada, "/admin/rules/").follow("New rule").press("Preview", TYPED)
    assert "latest 2 calls of its tools, 1 would have" in preview["trial"].text
    assert "Refund 240.00 on order 1042" in preview.rows[0]
    assert not Rule.objects.exists()

    assert preview.press("Back to the form").fields("Preview").items() >= TYPED.items()
    assert "Version 1 is in force" in preview.press("Save this rule").text
    assert preview.press("Save this rule").status == 200
    assert RuleVersion.objects.count() == 1
    assert visit(ada, "/admin/rules/").rows == [
        "Large refunds Calls of refund_order when amount is over 100 need 2 reviewers. "
        "Require Console v1"
    ]


def test_rows_are_added_and_removed_without_a_script(engine, ada):
    reviewer("fay", "finance")
    form = visit(ada, "/admin/rules/new/").press("Add a stage", TYPED).press("Add a condition")
    second = {"when.1.subject": "label", "when.1.name": "private", "stages.1.reviewers": "finance"}
    form = form.press("Remove condition 1", second)
    assert (
        "when the session is labelled private need 2 reviewers, then 1 reviewer from finance."
        in form.press("Preview")["wording"].text
    )


def test_a_form_sent_back_untouched_changes_nothing(engine, ada):
    reviewer("fay", "finance")
    values = ["7", 7, "007", 'a, "b"', " ", "", True, "true", 1.5, "1.50", "\u200b"]
    when = [
        {"fact": "balance", "op": "not_in", "value": values},
        {"total": "amount", "op": ">", "value": "99", "per": "fact:x", "window_seconds": 90.5},
        {"group": "finance", "op": "!="},
    ]
    terms = {"escalate_to": "finance", "escalate_after_seconds": 5400, "editor_may_approve": True}
    version = save_rule({**LARGE, "when": when, **terms}, actor=ada)
    assert "already says" in page_of(ada, version).follow("Edit").press("Preview").text


@pytest.mark.parametrize(
    ("typed", "place", "words"),
    [
        ({"tool": "refund_ordr"}, "tool-notes", "Did you mean 'refund_order'?"),
        ({"when.0.name": "amuont"}, "when.0", "Did you mean 'amount'?"),
        ({"when.0.value": "lots"}, "when.0", "needs a plain number"),
        ({"when.0.subject": "\0"}, "when.0", "Say what it is about"),
        ({"stages.0.quorum": "0"}, "stages.0", "greater than or equal to 1"),
        ({"stages.0.quorum": "²"}, "stages.0", "how many"),
        ({"expires_seconds": "soon"}, "expires_seconds-notes", "like 30 minutes"),
        ({"escalate_after_seconds": "1 h"}, "main", "both the group and the time"),
        ({"name": " "}, "name-notes", "Give the rule a name"),
    ],
)
def test_a_fault_is_shown_at_its_field(engine, ada, typed, place, words):
    page = visit(ada, "/admin/rules/new/").press("Preview", TYPED | typed)
    assert (page.status, words in page[place].text) == (400, True)


def test_loosening_waits_for_a_second_admin_and_the_history_shows_it(engine, ada, abe):
    version = save_rule(LARGE, actor=ada)
    preview = page_of(ada, version).follow("Edit").press("Preview", {"when.0.value": "500"})
    assert "needs a second admin" in preview["save"].text
    own = preview.press("Propose this rule")
    assert "disabled" in own.button("Confirm").attributes
    assert "over 100" in own["wording"].text

    done = page_of(abe, version).press("Confirm")
    assert "over 500" in done["wording"].text
    assert "Adopted by abe" in done["version-2"].text
    assert "When amount is over 100 amount is over 500" in done["version-2"].text


def test_a_removal_can_be_declined_or_confirmed(engine, ada, abe):
    version = save_rule(LARGE, actor=ada)
    for verdict, in_force in [("Decline", 1), ("Confirm", 0)]:
        page_of(ada, version).follow("Remove").press("Propose its removal")
        page_of(abe, version).press(verdict)
        assert len(visit(ada, "/admin/rules/").rows) == in_force
    assert len(visit(ada, "/admin/rules/?show=ended").rows) == 1


def test_a_colleagues_change_is_not_overwritten(engine, ada, abe):
    version = save_rule(LARGE, actor=ada)
    preview = page_of(ada, version).follow("Edit").press("Preview", {"stages.0.quorum": "3"})
    save_rule({**LARGE, "quorum": 4}, actor=abe)
    assert preview.press("Save this rule").status == 409
    assert visit(ada, "/admin/rules/new/").press("Preview", TYPED).status == 400


def test_a_rule_from_a_file_is_read_only_and_says_what_is_wrong_with_it(engine, ada):
    engine.rules({**LARGE, "reviewers": "finance"})
    del loaded_tools["refund_order"]
    [row] = visit(ada, "/admin/rules/").rows
    assert "No tool matches 'refund_order'" in row
    assert "The group finance has no reviewer" in row
    page = page_of(ada, RuleVersion.objects.get())
    assert "read-only" in page
    for action in ("edit", "remove"):
        assert post(ada, f"{page.path}{action}/", {"~seen_version": 1}).status == 409


def test_a_rule_that_cannot_be_read_can_be_removed(engine, ada):
    version = save_rule(LARGE, actor=ada)
    later = version.rule.versions.create(number=2, status="adopted", spec_text='{"new": "key"}')
    Rule.objects.update(current_version=later)
    page = page_of(ada, version)
    assert "denies every call" in page["warnings"].text
    assert "was removed" in page.follow("Remove").press("Remove this rule").text


def test_the_list_costs_the_same_for_any_number_of_rules(engine, ada):
    def queries(count):
        engine.rules(*({"effect": "require", "reviewers": f"g{at}"} for at in range(count)))
        with CaptureQueriesContext(connection) as seen:
            assert len(visit(ada, "/admin/rules/").rows) == count
        return len(seen)

    queries(1)
    assert queries(2) == queries(9)
