"""The application that `agentops web` serves, once it has loaded the home."""

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application

pages = get_asgi_application()

from agentops.live.routes import routes  # noqa: E402  It imports models, so Django is set up first.

application = ProtocolTypeRouter({"http": pages, "websocket": URLRouter(routes)})
