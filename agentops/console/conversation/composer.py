"""The follow-up form. It is no live region, so a choice is always about what was shown."""

import uuid
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from agentops.console.errors.views import status_of
from agentops.console.new_task.asking import Asking, turn_named
from agentops.console.schema_form.form import SchemaForm
from agentops.console.screen import SignedInRequest
from approvals.models import ApprovalRequest
from tools.base.errors import Invalid, KeyReused, Refused
from turns.actions.follow_up import ApprovalPending, Seen, follow_up, pending_in
from turns.actions.lookups import may_steer
from turns.models import AgentTurn, AgentVersion, SessionContext

CHOICE, WAIT = "~pending", "wait"
"""The buttons' name. The one that replaces has the turn's id and `last_seq` as its value."""


@dataclass
class Composer:
    asking: Asking
    form: SchemaForm
    key: str
    """Each showing has its own, so that sending it twice makes one turn."""
    status: int = 200
    pending: list[ApprovalRequest] = field(default_factory=list)
    """What the person must choose to replace or to wait for."""
    may_replace: bool = False

    @classmethod
    def of(cls, request: SignedInRequest, version: AgentVersion) -> "Composer":
        asking = Asking.again(version)
        if request.method == "POST":
            form = SchemaForm.of_post(asking.schema, request)
        elif "~from" in request.GET:
            earlier = turn_named(request.GET["~from"], request.user)
            form = asking.form_like(earlier, or_else=_("Please try that again."))
        else:
            form = SchemaForm.of_values(asking.schema, {})
        return cls(asking, form, request.POST.get("~key") or uuid.uuid4().hex)

    def send(self, request: SignedInRequest, session: SessionContext) -> AgentTurn | None:
        """None if it was refused. The form then says why."""
        try:
            return self._follow_up(request, session)
        except ApprovalPending as refusal:
            # In one query with its turn, so that `last_seq` is of the same moment as the requests.
            asked = pending_in(session).select_related("link__turn")
            self.pending, self.status = list(asked.order_by("link__item__ordinal")), 409
            if self.pending:
                self.may_replace = may_steer(self.pending[0].link.turn, request.user)
            else:
                self.form.show(refusal)
        except KeyReused:
            self.form.problems.append(
                _("You already sent this form with other answers. Send it again to add this too.")
            )
            self.key, self.status = uuid.uuid4().hex, 409
        except Refused as refusal:
            self.form.show(refusal)
            self.status = status_of(refusal)
        return None

    def _follow_up(self, request: SignedInRequest, session: SessionContext) -> AgentTurn:
        message, values = self.asking.read(self.form)
        choice = request.POST.get(CHOICE, "")
        return follow_up(
            session.pk,
            actor=request.user,
            message=message,
            input=values,
            idempotency_key=self.key,
            wait=choice == WAIT,
            replaces=None if choice in ("", WAIT) else _seen(choice),
        ).turn


def _seen(choice: str) -> Seen:
    turn_id, _colon, last_seq = choice.partition(":")
    try:
        return Seen(uuid.UUID(turn_id), int(last_seq))
    except ValueError:
        raise Invalid(_("Choose whether to replace it or wait.")) from None
