"""Each person's time zone and number format, on pages and in what they type."""

from datetime import UTC, datetime, timedelta

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from django.contrib.auth.models import AnonymousUser
from django.http import StreamingHttpResponse
from django.test import AsyncClient
from django.utils import timezone

from agentops.console.preferences.browser import locality_of_browser
from agentops.console.preferences.middleware import localise
from agentops.templatetags import times
from approvals.models import Absence, TrailEntry
from approvals.people.locality import Locality, choose_locality
from approvals.people.tokens import issue_token
from tests.agentops.api.caller import Caller, faulty_fields
from tests.agentops.console.pages import Page, client_of, post, visit
from tools.base.spellings.numbers import written

PREFERENCES = "/admin/preferences/"


def travel(clock, *moment):
    clock.advance(seconds=(datetime(*moment, tzinfo=UTC) - clock.now()).total_seconds())


def examples(user, *, zone, accepts):
    client = client_of(user)
    client.cookies["time_zone"] = zone
    page = Page(client, client.get(PREFERENCES, headers={"accept-language": accepts}))
    return page["examples"].text


def test_the_browser_decides_until_the_person_does(sam, clock):
    travel(clock, 2030, 7, 1, 12, 0, 1)
    shown = examples(sam, zone="Europe/Berlin", accepts="de-DE,de;q=0.9")
    assert "1 Jul 2030, 14:00 CEST" in shown
    assert "1.234,50" in shown

    page = visit(sam, PREFERENCES).press("Save", time_zone="Asia/Kathmandu", number_format="'.")
    assert "Your preferences are saved." in page.text
    shown = examples(sam, zone="Europe/Berlin", accepts="de")
    assert "1 Jul 2030, 17:45 UTC+0545" in shown
    assert "1\u2019234.50" in shown
    assert TrailEntry.objects.filter(type="user_changed").get().detail == {
        "number_format": "'.",
        "time_zone": "Asia/Kathmandu",
    }

    page.press("Save", time_zone="", number_format="")
    assert "08:00 EDT" in examples(sam, zone="America/New_York", accepts="en-US")
    assert (timezone.get_current_timezone_name(), written(1234.5)) == ("UTC", "1,234.5")


@pytest.mark.parametrize("zone", ["Mars/Olympus", "../../etc/passwd", "Europe", "", "localtime"])
def test_a_cookie_that_names_no_zone_is_ignored(rf, zone):
    request = rf.get("/")
    request.COOKIES["time_zone"] = zone
    assert locality_of_browser(request).time_zone == "UTC"


@pytest.mark.parametrize(
    ("accepts", "number_format"),
    [
        ("en-GB,de;q=0.5", ",."),
        ("en;q=0.2,de-AT", ".,"),
        ("fr-FR", "_,"),
        ("es-MX", ",."),
        ("tlh,sv", "_,"),
        ("*", ",."),
        ("../de;;;", ",."),
    ],
)
def test_numbers_follow_the_browser_even_with_no_catalogue(rf, accepts, number_format):
    found = locality_of_browser(rf.get("/", headers={"accept-language": accepts}))
    assert (found.language, found.number_format) == ("en", number_format)


def test_a_choice_that_is_no_longer_offered_is_ignored(sam):
    sam.language, sam.time_zone = "de", "Gone/Away"
    sam.save()
    assert visit(sam, PREFERENCES).response["Content-Language"] == "en"


def test_a_time_names_its_zone_even_in_the_hour_that_repeats():
    first = datetime(2030, 10, 27, 0, 30, tzinfo=UTC)
    with Locality(time_zone="Europe/Oslo").applied():
        assert times.time_of_day(first) == (
            '<time datetime="2030-10-27T00:30:00+00:00" '
            'title="27 Oct 2030, 02:30:00 CEST (Europe/Oslo)">02:30:00</time>'
        )
        assert "02:30:00 CET (Europe/Oslo)" in times.time_of_day(first + timedelta(hours=1))


def test_a_token_that_expires_at_the_end_of_time_can_be_shown(sam):
    issue_token(sam, name="Lasting", expires_at=datetime(9999, 12, 31, 23, tzinfo=UTC))
    choose_locality(sam, time_zone="Asia/Tokyo")
    assert "31 Dec 9999, 23:00:00 UTC" in visit(sam, "/admin/tokens/").html


@pytest.mark.parametrize(
    ("zone", "day", "starts_at", "hours"),
    [
        ("Europe/Oslo", "2030-03-31", (2030, 3, 30, 23), 23),
        ("Europe/Oslo", "2030-10-27", (2030, 10, 26, 22), 25),
        ("America/Havana", "2030-03-10", (2030, 3, 10, 5), 23),  # That day has no midnight.
    ],
)
def test_an_absence_lasts_the_persons_own_day(rita, ravi, clock, zone, day, starts_at, hours):
    travel(clock, 2030, 3, 1)
    choose_locality(rita, time_zone=zone)
    page = visit(rita, "/admin/absences/")
    assert f"midnight ({zone})." in page.text
    page.press("Name the stand-in", stand_in="ravi", first_day=day, last_day=day)
    absence = Absence.objects.get()
    assert absence.starts_at == datetime(*starts_at, tzinfo=UTC)
    assert absence.ends_at - absence.starts_at == timedelta(hours=hours)


def test_audit_filters_are_read_in_the_persons_zone(ada, clock):
    travel(clock, 2030, 7, 1, 12, 0, 1)
    choose_locality(ada, time_zone="Europe/Oslo")

    def search(**query):
        return visit(ada, "/admin/audit/", {"type": "user_changed", **query})

    assert "1 Jul 2030, 14:00" in search(since="2030-07-01T13:59").rows[0]
    assert not search(since="2030-07-01T14:05").rows
    assert "The clocks change then" in search(since="2030-03-31T02:30").text
    assert "From (Europe/Oslo)" in search().text


def test_the_api_sets_preferences_and_does_not_follow_them(ada):
    api = Caller(ada)
    chosen = {"language": "", "time_zone": "Asia/Tokyo", "number_format": ".,"}
    assert api.post("me/preferences", {"time_zone": "Asia/Tokyo"}).status_code == 200
    assert api.post("me/preferences", {"number_format": ".,"}).json() == chosen

    wrong = api.post("me/preferences", {"time_zone": "Europe/Olso", "language": "de"})
    assert sorted(faulty_fields(wrong)) == ["language", "time_zone"]
    assert "Did you mean 'Europe/Oslo'?" in wrong.json()["detail"]
    assert post(ada, PREFERENCES, {"time_zone": "Europe/Olso"}).status == 400
    assert api.get("me/preferences").json() == chosen
    api.client.force_login(ada, "django.contrib.auth.backends.ModelBackend")
    assert api.get("audit").json()["results"][0]["at"].endswith("Z")


def test_pages_are_local_under_asgi_too(sam):
    choose_locality(sam, time_zone="Asia/Tokyo", number_format=".,")
    client = AsyncClient()
    client.force_login(sam, "django.contrib.auth.backends.ModelBackend")
    html = async_to_sync(client.get)(PREFERENCES).content.decode()
    assert "JST" in html
    assert "1.250.000" in html


def test_a_download_stays_local_while_it_streams_and_leaks_nothing_between_chunks(rf):
    request = rf.get("/admin/file", headers={"accept-language": "de"})
    request.user, request.COOKIES["time_zone"] = AnonymousUser(), "Asia/Tokyo"

    def chunk():
        return f"{timezone.get_current_timezone_name()} {written(1.5)}"

    response = localise(lambda _: StreamingHttpResponse(chunk() for _ in range(2)))(request)
    assert [(each, chunk()) for each in response] == [(b"Asia/Tokyo 1,5", "UTC 1.5")] * 2

    async def view(_):
        return StreamingHttpResponse(await sync_to_async(chunk)() for _ in range(2))

    async def download():
        return [(each, chunk()) async for each in await localise(view)(request)]

    assert async_to_sync(download)() == [(b"Asia/Tokyo 1,5", "UTC 1.5")] * 2
