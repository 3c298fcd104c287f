"""Reading yes and no."""

from django.utils.translation import gettext as _

from tools.base.errors import Invalid

_YES = "yes y true t 1 1.0 on x ja j oui si sí sim wahr vrai verdadero waar ✓ ✔ ☑"
_NO = "no n false f 0 0.0 off nein nei nej nee non não falsch faux falso onwaar ☐"
_MEANINGS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


def read_yes_or_no(text: str) -> bool:
    """As people and their spreadsheets spell it, and in the reader's language."""
    word = text.strip().casefold()
    meaning = _MEANINGS.get(word)
    if meaning is None:
        meaning = {_("Yes").casefold(): True, _("No").casefold(): False}.get(word)
    if meaning is None:
        raise Invalid(_("Enter yes or no."), code="not_yes_or_no")
    return meaning
