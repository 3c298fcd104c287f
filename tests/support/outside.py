"""The world outside the product, in files, so that effects can be counted from any process."""

import json
from pathlib import Path


class Outside:
    def __init__(self, home):
        self.folder = Path(home) / "outside"
        self.folder.mkdir(exist_ok=True)

    def get(self, name, default=None):
        path = self.folder / f"{name}.json"
        return json.loads(path.read_text()) if path.exists() else default

    def set(self, name, value):
        draft = self.folder / f"{name}.new"
        draft.write_text(json.dumps(value))
        draft.replace(self.folder / f"{name}.json")

    def add(self, ledger, **entry):
        with (self.folder / f"{ledger}.jsonl").open("a") as file:
            file.write(json.dumps(entry) + "\n")

    def entries(self, ledger):
        path = self.folder / f"{ledger}.jsonl"
        return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []

    @property
    def refunds(self):
        return [(each["order_id"], each["amount"]) for each in self.entries("refunds")]
