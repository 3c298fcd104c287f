from django.conf import settings

from agentops.home.loading import load_home
from tests.agentops.console.pages import request_path, visit
from tests.support.configuring import add_settings
from tests.tools.toolkits.sql.shop import SqliteShop


def pages(engine, cast):
    shop = SqliteShop(settings.HOME)
    shop.add_trigger("DELETE", "INSERT INTO log VALUES ('Gone.')")
    shop.run(f"INSERT INTO orders (customer, code) VALUES ('דנה', '{'9' * 120}'), ('Ed', NULL)")
    add_settings(shop.home, shop.toml)
    load_home()
    for action, arguments in {
        "update": {"where": {"id": 1}, "set": {"status": "sent", "total": "12.50"}},
        "delete": {"where": {"id": {">": 0}}},
    }.items():
        given = {"table": "orders", **arguments}
        turn = engine.run("call_tool", tool=f"shop__{action}", arguments=given)
        yield f"sql-{action}", visit(cast.rita, request_path(engine.request(turn)))
