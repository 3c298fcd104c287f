import pytest

from tests.tools.toolkits.mail.server import Server


@pytest.fixture
def smtp():
    server = Server()
    server.start()
    yield server
    server.stop()


@pytest.fixture
def home(home):
    """Without the shop's own send_mail, whose name the toolkit needs."""
    with (home / "toolkits/shop.py").open("a") as shop:
        shop.write("\ndel send_mail\n")
    return home
