from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.agentops.api.caller import Caller, problem
from tests.turns.providers.conftest import provider_at
from turns.providers.settings import ModelSettings


def test_operators_and_admins_see_the_models_of_their_teams(
    engine, model, settings, sam, rita, olga, ada
):
    default = settings.DEFAULT_MODEL
    settings.PROVIDERS["local"] = provider_at(model, "openai")
    free = ModelSettings(context_window_tokens=8000, prices={"input": 0, "output": "0.5"})
    settings.MODELS = {"local/small": free}
    settings.DEFAULT_MODEL = "gone/private"
    engine.publish_agent("payroll", tools=[], team="elsewhere")
    settings.DEFAULT_MODEL = default

    usual, local = Caller(olga).get("models").json()["results"]
    assert (usual["key"], usual["context_window_source"]) == ("present", "price_list")
    assert {"kind": "agent", "name": "support"} in usual["uses"]
    assert float(usual["price"]["output"]) > float(usual["price"]["input"]) > 0
    assert local == {
        "name": "local/small",
        "provider": "local",
        "api": "openai",
        "uses": [],
        "context_window_tokens": 8000,
        "reserve_tokens": 1600,
        "budget_tokens": 6400,
        "context_window_source": "settings",
        "key": "not_needed",
        "price": {"input": "0.000000", "output": "0.500000", "source": "settings"},
    }
    assert Caller(ada).get("models").status_code == 200
    assert [problem(Caller(each).get("models"))[0] for each in (sam, rita)] == [403, 403]
    assert model.headers == []


def test_the_list_takes_as_many_queries_for_many_agents(engine, olga):
    caller, counts = Caller(olga), []
    caller.get("models")
    for names in (range(2), range(2, 20)):
        for name in names:
            engine.publish_agent(f"agent{name}", tools=[])
        with CaptureQueriesContext(connection) as queries:
            assert caller.get("models").json()["results"][0]["key"] == "missing"
        counts.append(len(queries))
    assert counts[0] == counts[1]
