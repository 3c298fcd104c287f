"""A team is a group that owns agents. A role reaches only the agents of its holder's teams."""

from django.db.models import Q

from approvals.models import User


def in_teams_of(user: User, team_field: str) -> Q:
    """Rows whose team is one of the user's, or that have none."""
    if user.is_superuser:
        return Q(pk__isnull=False)
    return Q(**{team_field: None}) | Q(**{f"{team_field}__in": user.groups.all()})
