"""The five-minute tour. Nothing is stored for it: each tick is read from what really happened."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.translation import gettext as _

from agentops.demo import shop
from agentops.demo.people import OLGA, RITA, SAM, Person, may_change_the_shop
from approvals.models import ApprovalRequest, RequestStatus, Role, User, Verdict
from approvals.requests.visibility import visible_requests

PLAYBOOK = "refund"
TOOL = "refund_order"


@dataclass(frozen=True)
class Step:
    title: str
    detail: str
    person: Person | None  # None: anyone who may change the shop.
    button: str
    url: str
    is_done: bool

    def is_open_to(self, user: User) -> bool:
        return user.has_role(self.person.role) if self.person else may_change_the_shop(user)

    @property
    def login(self) -> str:
        """For someone to whom it is not open."""
        return (self.person or SAM).username


def steps() -> list[Step]:
    requests = ApprovalRequest.objects.filter(tool=TOOL)
    has_gone_stale = requests.filter(status=RequestStatus.STALE).exists()
    was_approved = requests.filter(decisions__verdict=Verdict.APPROVE).exists()
    waiting = requests.pending().order_by("created_at").last()
    return [
        Step(
            _("Submit a refund"),
            _("A worker looks the order up, and stops before any money moves."),
            SAM,
            _("Refund order 1042"),
            _refund_form("1042", "240.00", "Arrived broken"),  # Not translated: it is stored.
            is_done=was_approved or waiting is not None,
        ),
        Step(
            _("Approve that exact action"),
            _("You see the arguments that will run, and the facts that they rest on."),
            RITA,
            _("Open the inbox"),
            reverse("admin:inbox"),
            is_done=was_approved,
        ),
        Step(
            _("Watch it as an operator"),
            _("The turn's timeline has every step and who took it. The Shop lists one refund."),
            OLGA,
            _("Open the turns"),
            reverse("admin:turns"),
            is_done=bool(shop.refunds()) and _an_operator_has_logged_in(),
        ),
        Step(
            _("Submit another, and leave it waiting"),
            _("A turn that waits for a reviewer holds no worker."),
            SAM,
            _("Refund order 1043"),
            _refund_form("1043", "45.00", "One board is cracked"),  # Not translated: stored.
            is_done=has_gone_stale or (was_approved and waiting is not None),
        ),
        Step(
            _("Change the order, and see the request go stale"),
            _(
                "Give it another payment method. A new request replaces the old, and shows "
                "the change."
            ),
            None,
            _("Change the order"),
            _order_page(waiting),
            is_done=has_gone_stale,
        ),
    ]


def replacement_for(user: User) -> ApprovalRequest | None:
    """The latest request that took the place of a stale one, if this person may see it."""
    replacements = visible_requests(user).filter(replaces__status=RequestStatus.STALE)
    return replacements.order_by("created_at").last()


def _an_operator_has_logged_in() -> bool:
    return User.objects.filter(user_roles__role=Role.OPERATOR, last_login__isnull=False).exists()


def _refund_form(order_id: str, amount: str, reason: str) -> str:
    answers = urlencode({"order_id": order_id, "amount": amount, "reason": reason})
    return f"{reverse('admin:new_task', args=[PLAYBOOK])}?{answers}"


def _order_page(waiting: ApprovalRequest | None) -> str:
    if waiting is None:
        return reverse("demo:orders")
    return reverse("demo:order", args=[waiting.arguments["order_id"]])
