"""Who must approve a call, and on what terms, given all the rules that require it."""

from collections.abc import Sequence

from django.conf import settings
from pydantic import BaseModel, ConfigDict

from approvals.rules.spec import RuleSpec


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Track(Frozen):
    """One rule's demand: a group and a quorum for each stage, in order."""

    rule: str = ""
    stages: tuple[tuple[str, int], ...]
    escalate_to: str = ""
    escalate_seconds: float | None = None

    def asks_as_much_as(self, other: "Track") -> bool:
        if len(other.stages) == 1 and not other.stages[0][0]:
            return sum(quorum for _, quorum in self.stages) >= other.stages[0][1]
        is_wider = self.escalate_to and (
            self.escalate_to != other.escalate_to
            or (self.escalate_seconds or 0) < (other.escalate_seconds or 0)
        )
        if is_wider or len(self.stages) < len(other.stages):
            return False
        pairs = zip(self.stages, other.stages, strict=False)
        return all(theirs in ("", ours) and has >= needs for (ours, has), (theirs, needs) in pairs)


class Terms(Frozen):
    tracks: tuple[Track, ...] = ()
    """None at all: a rule allowed the call."""
    expires_seconds: float
    remind_seconds: float | None = None
    fresh_login_seconds: float | None = None
    requester_may_approve: bool = False
    editor_may_approve: bool = False
    rules: tuple[tuple[str, int], ...] = ()
    """The name and version of each rule that set them."""
    is_trifecta: bool = False

    @classmethod
    def of(
        cls,
        rules: Sequence[tuple[RuleSpec, int]] = (),
        *,
        team: str = "",
        is_trifecta: bool = False,
    ) -> "Terms":
        """The strictest of each rule's terms. With no rule, one reviewer of the team decides."""
        specs, usual = [spec for spec, _ in rules], settings.APPROVALS
        lives = [each.expires_seconds or usual.expires_seconds for each in specs]
        reminders = [each.remind_after_seconds for each in specs]
        return cls(
            tracks=tuple(_track(each, team) for each in specs) or (Track(stages=((team, 1),)),),
            expires_seconds=min(lives, default=usual.expires_seconds),
            remind_seconds=min(filter(None, reminders), default=usual.remind_after_seconds),
            fresh_login_seconds=min(
                filter(None, (each.fresh_login_seconds for each in specs)), default=None
            ),
            requester_may_approve=bool(specs) and all(each.requester_may_approve for each in specs),
            editor_may_approve=bool(specs) and all(each.editor_may_approve for each in specs),
            rules=tuple((spec.name, version) for spec, version in rules),
            is_trifecta=is_trifecta,
        )

    def satisfy(self, other: "Terms") -> bool:
        """Whether an approval on these terms is surely one on the other's too."""
        never = float("inf")
        return (
            all(any(ours.asks_as_much_as(each) for ours in self.tracks) for each in other.tracks)
            and self.expires_seconds <= other.expires_seconds
            and (self.fresh_login_seconds or never) <= (other.fresh_login_seconds or never)
            and self.requester_may_approve <= other.requester_may_approve
            and self.editor_may_approve <= other.editor_may_approve
        )


def _track(spec: RuleSpec, team: str) -> Track:
    return Track(
        rule=spec.name,
        stages=tuple((each.reviewers or team, each.quorum) for each in spec.all_stages),
        escalate_to=spec.escalate_to,
        escalate_seconds=spec.escalate_after_seconds,
    )
