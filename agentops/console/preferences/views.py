from decimal import Decimal
from functools import partial

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.preferences.browser import locality_of_browser
from agentops.console.preferences.form import PreferencesForm
from agentops.console.screen import SignedInRequest, posted, screen
from approvals.people.locality import choose_locality
from tools.base import clock
from tools.base.limits import DAY


@screen("GET", "POST")
def show(request: SignedInRequest) -> HttpResponse:
    browser = locality_of_browser(request)
    form = PreferencesForm(posted(request), user=request.user, browser=browser)
    if form.send(partial(choose_locality, request.user)):
        with browser.overridden_by(request.user).applied():  # In the language just chosen.
            messages.success(request, _("Your preferences are saved."))
        return redirect("admin:preferences")
    context = {
        "title": _("Preferences"),
        "form": form,
        "now": clock.now(),
        "deadline": clock.after(3 * DAY),
        "count": 1_250_000,
        "amount": Decimal("1234.50"),
    }
    return render(request, "console/preferences.html", context, status=form.status)
