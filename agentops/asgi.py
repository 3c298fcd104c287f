"""The application that `agentops web` serves, once it has set Django up and loaded the home."""

from channels.routing import ProtocolTypeRouter, URLRouter

from agentops.api.handler import Handler
from agentops.live.routes import routes

application = ProtocolTypeRouter({"http": Handler(), "websocket": URLRouter(routes)})
