from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint
from agentops.api.parsing import Body, Text
from approvals.models import Scope, User
from approvals.people.locality import choose_locality


def _choice(example: str) -> Text:
    help_text = f"{example} Blank follows the browser."
    return Text(required=False, allow_blank=True, help_text=help_text)


class PreferencesSerializer(Body):
    language = _choice("`en`, or a language that the home has a catalogue for.")
    time_zone = _choice("An IANA name, like `Europe/Oslo`.")
    number_format = _choice(
        "The separator of thousands, with `_` for a space, and then the decimal mark: "
        "`,.` `.,` `_,` `_.` or `'.`."
    )


def _chosen_by(user: User) -> dict[str, str]:
    return {name: getattr(user, name) for name in PreferencesSerializer().get_fields()}


class Preferences(Endpoint):
    post_scope = Scope.SUBMIT

    @extend_schema(
        operation_id="get_preferences",
        summary="Read your language, time zone and number format",
        responses=PreferencesSerializer,
    )
    def get(self, request: Request) -> Response:
        return Response(_chosen_by(self.user))

    @extend_schema(
        operation_id="set_preferences",
        summary="Choose how the console and your mail look",
        description="What you leave out stays as it is. The API's own answers do not change.",
        request=PreferencesSerializer,
        responses=PreferencesSerializer,
    )
    def post(self, request: Request) -> Response:
        user = choose_locality(self.user, **self.read(PreferencesSerializer))
        return Response(_chosen_by(user))


urlpatterns = [path("me/preferences", Preferences.as_view())]
