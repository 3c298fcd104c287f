"""Single sign-on in Chromium, with a real provider and a real web process."""

import pytest
from playwright.sync_api import expect

from tests.agentops.login.logins import code_for
from tests.support.sign_on import issuer  # noqa: F401

pytestmark = [pytest.mark.browser, pytest.mark.processes, pytest.mark.once]

LOGIN = """
[login]
issuer = "{issuer}"
provider_name = "Acme ID"
client_id = "console"
client_secret_env = "CLIENT_SECRET"
second_factor_roles = ["reviewer"]
roles = {{ approvers = ["reviewer"] }}
"""


@pytest.mark.slow
def test_signing_on_enrolling_and_confirming_keep_to_the_policy(stack, issuer, browser):  # noqa: F811
    issuer.knows("n1", preferred_username="nina", groups=["approvers"])
    with (stack.home / "agentops.toml").open("a") as config:
        config.write(LOGIN.format(issuer=issuer.url))
    stack.environment |= {"CLIENT_SECRET": "a secret", "no_proxy": "127.0.0.1,localhost"}
    stack.start_web()
    page, violations = browser.new_page(base_url=stack.url), []
    # The provider's page names a stylesheet on the internet.
    page.route(lambda url: not url.startswith((stack.url, issuer.url)), lambda route: route.abort())
    page.expose_function("report", lambda violation: violations.append(violation))
    page.add_init_script(
        'addEventListener("securitypolicyviolation", (event) => report(event.violatedDirective))'
    )

    def through_the_provider():
        page.get_by_role("button", name="Continue with Acme ID").click()
        page.get_by_placeholder("sub").fill("n1")
        page.get_by_role("button", name="Authorize").click()

    page.goto("/admin/")
    through_the_provider()
    page.get_by_label("Code", exact=True).fill(code_for(page.locator("#key").inner_text()))
    page.get_by_role("button", name="Turn it on").click()
    recovery_code = page.locator("#codes li").first.inner_text().strip()

    page.goto("/admin/confirm/?next=/admin/inbox/")
    through_the_provider()
    page.get_by_label("Code", exact=True).fill(recovery_code)
    page.get_by_role("button", name="Continue").click()
    page.wait_for_url(f"{stack.url}/admin/inbox/")
    expect(page.locator(".who")).to_contain_text("nina")
    assert violations == []
