import pytest
from playwright.sync_api import expect

from agentops.testing.stack import PASSWORD

REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (event) => reportFault(event.violatedDirective));
"""
# Pages also poll, which would hide a push that never came.
STOP_POLLING = "window.setInterval = () => 0;"
# Chromium logs each refusal, such as a form's 400, and each try while the server is away.
NETWORK_NOISE = ("Failed to load resource", "WebSocket connection to")


@pytest.fixture(autouse=True)
def patience():
    expect.set_options(timeout=30_000)
    yield
    expect.set_options(timeout=None)


@pytest.fixture
def web(stack):
    stack.start_worker()
    return stack.start_web()


@pytest.fixture
def log_in(browser, stack, web):
    """Each person has a browser of their own. A blocked, broken or missing file fails the test."""
    faults = []

    def note_message(message):
        if message.type == "error" and not message.text.startswith(NETWORK_NOISE):
            faults.append(message.text)

    def note_response(response):
        is_missing = response.status >= 400 and "/static/" in response.url
        if is_missing or response.status >= 500:
            faults.append(f"{response.status} from {response.url}")

    def log_in(username, path="/admin/", *, polls=False, **options):
        context = browser.new_context(base_url=stack.url, **options)
        context.expose_function("reportFault", lambda fault: faults.append(fault))
        context.add_init_script(REPORT_VIOLATIONS + ("" if polls else STOP_POLLING))
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", note_message)
        page.on("response", note_response)
        page.goto(path)
        page.get_by_label("Username").fill(username)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()
        page.wait_for_url(stack.url + path)
        return page

    yield log_in
    assert faults == []
