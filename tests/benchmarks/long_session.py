"""A session of 500 turns: the size of its prompts, what it stores, and what a late turn costs."""

import json
import statistics
import sys
import tempfile
import time
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import psycopg

from agentops.testing import Reply, ScriptedModel, Stack, clock, text
from tests.support.postgres import Postgres

TURNS, COMPARED, TARGET = 500, 60, 1.5
WINDOWS = [(12_000, 2_000), (200_000, 16_000)]
"""One that is compacted often, and the default, which holds most of the session whole."""
MESSAGE, ANSWER = "Note {}. " + "word " * 160, "Noted. " * 120
CONFIG = """\
[providers.anthropic]
base_url = "{url}"

[models."anthropic/claude-sonnet-5-5"]
context_window_tokens = {window}
reserve_tokens = {reserve}

[workers]
processes = 2
"""
TABLES = "SELECT tablename FROM pg_tables WHERE tablename LIKE 'turns\\_%'"


class Chat:
    """Real processes on PostgreSQL. The model answers at once, so a turn is all overhead."""

    def __init__(self, stack, model, url):
        self.url, self.sizes = url, []
        self.staff = stack.add_user("sam", "staff")
        self._model, model.otherwise = model, self._answer

    def turn(self, session, number):
        """Milliseconds from the claim to the end, and whether it made a summary."""
        turn = self.staff.post(f"agents/clerk/{session}", message=MESSAGE.format(number))["id"]
        with psycopg.connect(self.url, autocommit=True) as database:
            query = "SELECT started_at, ended_at, status FROM turns_agentturn WHERE id = %s"
            while not (row := database.execute(query, [turn]).fetchone())[1]:
                time.sleep(0.04)
        assert row[2] == "completed", self.staff.turn(turn)["error"]
        calls = len(self._model.requests)
        self._model.requests.clear()
        return _milliseconds(*row[:2]), calls > 1

    def stored_bytes(self):
        """Of every row as text, so that neither compression nor dead rows blur it."""
        with psycopg.connect(self.url) as database:
            size = "SELECT coalesce(sum(octet_length(t::text)), 0) FROM {} t"
            tables = [name for (name,) in database.execute(TABLES)]
            return sum(database.execute(size.format(name)).fetchone()[0] for name in tables)

    def _answer(self, request):
        size = len(json.dumps([request.get(key) for key in ("system", "tools", "messages")])) // 4
        self.sizes.append(size)
        return Reply([text(ANSWER)], input_tokens=size)


def run(folder: Path, turns: int = TURNS, compared: int = COMPARED) -> None:
    with Postgres(durable=True) as postgres, ScriptedModel() as model:
        for window, reserve in WINDOWS:
            home = folder / f"long-{window}"
            (home / "agents").mkdir(parents=True)
            (home / "agents/clerk.md").write_text("You take notes.")
            config = CONFIG.format(url=model.url, window=window, reserve=reserve)
            (home / "agentops.toml").write_text(config)
            url = postgres.url(postgres.create_database())
            with Stack(home, {"DATABASE_URL": url, "ANTHROPIC_API_KEY": model.api_key}) as stack:
                del stack.environment[clock.VARIABLE]
                stack.run("migrate")
                chat = Chat(stack, model, url)
                stack.start_worker()
                stack.start_web()
                print(f"A session of {turns} turns, with a window of {window:,} tokens", flush=True)
                _measure(chat, window - reserve, turns, compared)


def _measure(chat, budget, turns, compared):
    marks, times = [chat.stored_bytes()], []
    for number in range(turns):
        times.append(chat.turn("long", number))
        if (number + 1) % (turns // 5) == 0:
            marks.append(chat.stored_bytes())
    summaries = sum(compacted for _, compacted in times)
    verdict = "met" if max(chat.sizes) <= budget else "MISSED"
    print(f"  Largest prompt {max(chat.sizes):,} of {budget:,}: {verdict}; {summaries} compactions")
    steps = [f"{(after - before) / 1e6:.2f}" for before, after in pairwise(marks)]
    print(f"  MB stored by each fifth of the turns: {', '.join(steps)}")

    cuts = [at for at, (_, compacted) in enumerate(times) if compacted]
    fullest = [ms for at in cuts for ms, _ in times[at - 5 : at]]

    # In turn, so that both meet the same machine and the same tables.
    tenth, late = [], []
    for number in range(compared):
        late.append(chat.turn("long", turns + number))
        if number % 3 == 0:
            tenth.append([chat.turn(f"short-{number}", each)[0] for each in range(10)][-1])
    usual, plain = statistics.median(tenth), [ms for ms, compacted in late if not compacted]
    ratio = statistics.median(plain) / usual
    print(
        f"  A tenth turn {usual:.0f} ms, a turn past the {turns}th {statistics.median(plain):.0f} "
        f"ms: {ratio:.2f}x  target {TARGET}: {'met' if ratio <= TARGET else 'MISSED'}  "
        f"(medians of {len(tenth)} and {len(plain)}; mean with compactions "
        f"{statistics.mean(ms for ms, _ in late) / statistics.mean(tenth):.2f}x)",
        flush=True,
    )
    if fullest:
        worst = statistics.median(fullest)
        print(f"  Just before a compaction {worst:.0f} ms: {worst / usual:.2f}x", flush=True)


def _milliseconds(start: datetime, end: datetime) -> float:
    return (end - start).total_seconds() * 1000


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="agentops-bench-") as scratch:
        run(Path(scratch), *map(int, sys.argv[1:]))
