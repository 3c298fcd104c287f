"""How far a request has come. It reads only what `PROGRESS` prefetches, so lists can use it."""

from dataclasses import dataclass
from itertools import groupby

from django.db.models import Prefetch
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agentops.presenting.decision.wording import all_of
from approvals.models import ApprovalRequest, ApprovalStage, Seat

PROGRESS = [
    Prefetch("stages", ApprovalStage.objects.select_related("group", "escalates_to")),
    Prefetch("stages__seats", Seat.objects.select_related("reviewer", "person", "decision")),
]


@dataclass(frozen=True)
class Track:
    """What one rule asks for."""

    stages: list[ApprovalStage]

    @property
    def rule(self) -> str:
        return self.stages[0].rule

    @property
    def given(self) -> int:
        return sum(len(stage.seats.all()) for stage in self.stages)

    @property
    def needed(self) -> int:
        return sum(stage.quorum for stage in self.stages)


@dataclass(frozen=True)
class Progress:
    tracks: list[Track]

    @classmethod
    def of(cls, request: ApprovalRequest) -> "Progress":
        by_track = groupby(request.stages.all(), lambda stage: stage.track)
        return cls([Track(list(stages)) for _, stages in by_track])

    @property
    def is_plain(self) -> bool:
        """Any one reviewer decides, so there is no progress to speak of."""
        stages = [stage for track in self.tracks for stage in track.stages]
        return all(track.needed == 1 for track in self.tracks) and not any(
            stage.group or stage.escalates_to for stage in stages
        )

    @property
    def count(self) -> str:
        """One approval can count in several tracks, so they are not added up."""
        return all_of(
            _("%(given)s of %(needed)s") % {"given": track.given, "needed": track.needed}
            for track in self.tracks
        )

    @property
    def is_one_short(self) -> bool:
        return all(track.needed - track.given <= 1 for track in self.tracks)

    @property
    def needs(self) -> str:
        """Whom it waits for now, as in "1 more reviewer from finance"."""
        waiting = (each for track in self.tracks for each in track.stages if each.is_open)
        return all_of(dict.fromkeys(map(_still_needed, waiting)))


def _still_needed(stage: ApprovalStage) -> str:
    given = len(stage.seats.all())
    missing = stage.quorum - given
    if given:
        people = ngettext("%(count)s more reviewer", "%(count)s more reviewers", missing)
    else:
        people = ngettext("%(count)s reviewer", "%(count)s reviewers", missing)
    names = {"people": people % {"count": missing}, "group": stage.group}
    if stage.group and stage.escalated_at:
        return _("%(people)s from %(group)s or %(other)s") % {**names, "other": stage.escalates_to}
    return _("%(people)s from %(group)s") % names if stage.group else str(names["people"])
