"""What an operator may know of holds, since teams share tools and providers."""

from functools import cached_property

from django.db.models import QuerySet
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from approvals.models import Role, User
from approvals.people.accounts import require_role
from tools.base.errors import NotFound
from turns.actions.pause import probe
from turns.engine.holds.releasing import held_counts
from turns.models import Agent, AgentPlanItem, AgentTurn, AgentVersion, Service
from turns.models.item import service_of

WITHHELD = _("Its last error is withheld, since it may quote another team's data.")


class Reach:
    def __init__(self, user: User) -> None:
        self.user = user

    @cached_property
    def held(self) -> dict[str, int]:
        return held_counts(AgentTurn.objects.operated_by(self.user))

    def services(self) -> QuerySet[Service]:
        """All but those that only other teams use."""
        theirs_alone = self._used_by_others - _used_by(self._own_versions) - set(self.held)
        return Service.objects.exclude(name__in=theirs_alone)

    def probe(self, name: str) -> Service:
        require_role(self.user, Role.OPERATOR, to=gettext("probe a service"))
        if not (name.isprintable() and self.services().filter(name=name).exists()):
            raise NotFound(gettext("No such tool or provider has failed."))
        return probe(name, actor=self.user)

    def last_error(self, service: Service) -> str:
        is_shared = service.name in self._used_by_others
        return str(WITHHELD) if is_shared and service.last_error else service.last_error

    @property
    def _own_versions(self) -> QuerySet[AgentVersion]:
        return AgentVersion.objects.filter(agent__in=Agent.objects.within_reach_of(self.user))

    @cached_property
    def _used_by_others(self) -> set[str]:
        theirs = AgentVersion.objects.exclude(pk__in=self._own_versions)
        # A playbook can also call a tool that its own code does not name, and a role a model.
        called = AgentPlanItem.objects.filter(turn__version__in=theirs).order_by()
        names = _used_by(theirs)
        for tool, model in called.values_list("tool", "model").distinct():
            names |= {f"tool:{tool}", service_of(model)}
        return names


def _used_by(versions: QuerySet[AgentVersion]) -> set[str]:
    names = set()
    for tools, *models in versions.values_list("tools", "model", "fallback_model"):
        names |= {*map(service_of, models), *(f"tool:{each}" for each in tools)}
    return names
