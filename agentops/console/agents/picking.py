"""The roles and skills that a form offers. One that is chosen stays listed, whatever its state."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from turns.guidance.library import ALL_SKILLS, GuidanceError, library


@dataclass(frozen=True)
class SkillChoice:
    name: str
    is_chosen: bool
    description: str
    """Empty if it cannot be read."""


def role_options(chosen: str) -> list[tuple[str, str]]:
    names = sorted({*library().role_names(), chosen} - {""})
    return [("", _("No role")), *((name, name) for name in names)]


def skill_choices(chosen: list[str]) -> list[SkillChoice]:
    shelf, choices = library(), []
    for name in sorted({*shelf.skill_names(), *chosen} - {ALL_SKILLS}):
        try:
            choices.append(SkillChoice(name, name in chosen, shelf.skill(name).description))
        except GuidanceError:
            if name in chosen:
                choices.append(SkillChoice(name, is_chosen=True, description=""))
    return choices
