import uuid
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.console.action_form import ActionForm, Prose
from approvals.models import User
from tools.base import canonical
from turns.actions.replay import fork, versions_for
from turns.models import AgentKind, AgentTurn, AgentVersion

NO_SUCH_STEP = gettext_lazy("Choose one of these steps.")
NO_SUCH_VERSION = gettext_lazy("Choose a published version of this agent.")


class ForkForm(ActionForm):
    from_step = forms.IntegerField(
        error_messages={"required": NO_SUCH_STEP, "invalid": NO_SUCH_STEP}
    )
    agent_version = forms.TypedChoiceField(
        label=gettext_lazy("Version of the agent"),
        coerce=int,
        error_messages={"required": NO_SUCH_VERSION, "invalid_choice": NO_SUCH_VERSION},
    )
    model = forms.CharField(
        label=gettext_lazy("Another model"),
        help_text=gettext_lazy("As provider/model. Left empty, it is chosen as for this turn."),
        required=False,
        widget=forms.TextInput({"list": "models", "autocomplete": "off", "spellcheck": "false"}),
    )
    prompt = Prose(
        label=gettext_lazy("Prompt"),
        help_text=gettext_lazy(
            "Edit it to try another. If you leave it as it is and choose another version, "
            "that version's prompt is used. Roles and skills are added as they are today."
        ),
        rows=9,
        required=False,
        strip=False,
        max_length=None,
    )
    key = forms.UUIDField(widget=forms.HiddenInput, required=False)

    def __init__(self, data: Any, *, source: AgentTurn, step: str) -> None:
        self._source, own = source, source.brief.prompt
        self._prompt = source.version.prompt if own is None else own
        self.versions = {each.number: each for each in versions_for(source)}
        initial = {"from_step": step, "agent_version": source.version.number, "key": uuid.uuid4()}
        super().__init__(data, initial={**initial, "prompt": self._prompt})
        choices = [(number, self._name_of(each)) for number, each in self.versions.items()]
        version: Any = self.fields["agent_version"]
        version.choices = choices
        if source.kind == AgentKind.PLAYBOOK:
            version.help_text = _(
                "A playbook always runs with today's code. The version gives its model and limits."
            )
        self.fields["prompt"].widget.attrs["dir"] = "auto"

    def start(self, actor: User) -> AgentTurn | None:
        def action(
            from_step: int, agent_version: int, model: str, prompt: str, key: uuid.UUID | None
        ) -> AgentTurn:
            # Going back to change a choice makes another replay. The same choices make none.
            choices = canonical.spell([from_step, agent_version, model, prompt])
            return fork(
                self._source.pk,
                actor=actor,
                idempotency_key=uuid.uuid5(key, choices).hex if key else "",
                from_ordinal=from_step,
                version=self.versions[agent_version],
                prompt=None if _lines(prompt) == _lines(self._prompt) else prompt,
                model=model,
            )

        return self.send(action)

    def _name_of(self, version: AgentVersion) -> str:
        is_original = version.pk == self._source.version_id
        is_current = version.pk == self._source.version.agent.current_version_id
        if version.is_trial:
            return _("The draft that was tried")
        names = {
            (True, True): _("Version %(number)s: original and current"),
            (True, False): _("Version %(number)s: the original"),
            (False, True): _("Version %(number)s: current"),
            (False, False): _("Version %(number)s"),
        }
        return names[is_original, is_current] % {"number": version.number}


def _lines(text: str) -> str:
    """A browser rewrites line ends, which is no edit."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
