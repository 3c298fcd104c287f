# The first Python that is new enough, unless you name one: make install PYTHON=python3.13
PYTHON ?= $(shell for each in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$each -c '$(NEW_ENOUGH)' 2>/dev/null && echo $$each && exit; done; echo python3)
NEW_ENOUGH := import sys; sys.exit(sys.version_info < (3, 11))
PORT ?= 8000
BIN := .venv/bin
INSTALLED := .venv/installed
LOCK := requirements.lock
# One more than there are cores, as many tests wait for a lease to lapse.
PYTEST = $(BIN)/pytest --dist load --maxschedchunk 1 --maxprocesses 8 \
	--numprocesses $$($(BIN)/python -c 'import os; print(os.cpu_count() + 1)')
# On PostgreSQL alone in `make test`. On SQLite, the drill crashes workers and browsers use sockets.
NOT_ON_SQLITE := tests/agentops/live/test_messages.py $(patsubst %,tests/turns/test_%.py,\
	crashes lost_tasks multiplexing restarts tuned_path upgrades)
# Where locks and triggers matter most. Any other test also runs with TEST_DATABASE=postgresql.
ON_BOTH := $(filter-out tests/agentops/live/%,$(NOT_ON_SQLITE)) tests/agentops/live \
	$(patsubst %,tests/turns/test_%.py,backlog decisions doubt dropped_transactions holds jobs \
		main_job paused_tasks races records rules_at_the_gate sessions several_approvers shares) \
	$(addprefix tests/turns/,harness/test_tasks.py retention/test_erasure.py) \
	$(addprefix tests/turns/triggers/,schedules/test_firing.py webhooks/test_receiving.py) \
	$(addprefix tests/agentops/,api/test_submitting.py audit/test_database.py) \
	tests/tools/toolkits/sql/test_connecting.py tests/compatibility/test_installation.py
# What is left of these also runs on PostgreSQL, in `make test-slow`.
LATER_ON_BOTH := tests/turns tests/approvals $(addprefix tests/agentops/,api audit evals fuzz gateway)

.PHONY: help install demo test test-slow check chaos hosts soak bench screenshots lock

help:
	@echo "make install     Make .venv with agentops and the development tools"
	@echo "make demo        Serve the demo shop (PORT=$(PORT))"
	@echo "make test        Run the tests on SQLite, then on PostgreSQL"
	@echo "make test-slow   Run the rest: axe-core on every screen, more browser and PostgreSQL tests"
	@echo "make check       Check style, types, layers and migrations"
	@echo "make chaos       Run 1,000 turns through kills, freezes and database restarts"
	@echo "make hosts       Run 1,000 turns on five hosts, cut one off and kill another (as root)"
	@echo "make soak        Watch memory and connections through 20 minutes of steady load"
	@echo "make bench       Compare speed with DBOS and LangGraph, and measure scale and pages"
	@echo "make screenshots Take the docs' screenshots again"
	@echo "make lock        Bring $(LOCK) in line with pyproject.toml"

install: $(INSTALLED)

$(BIN)/pip:
	@$(PYTHON) -c '$(NEW_ENOUGH)' 2>/dev/null || { \
		echo "AgentOps Console needs Python 3.11 or newer, and $(PYTHON) is older or missing."; \
		echo "Install one, or name yours: make install PYTHON=/path/to/python3.11"; exit 1; } >&2
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml $(LOCK) | $(BIN)/pip
	@echo "Installing into .venv. The first time takes a minute or two."
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --requirement $(LOCK)
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation --editable .
	@touch $@

demo: install
	@exec $(BIN)/agentops demo --port $(PORT)

# Tests start hundreds of processes, and each would else compile the source for itself.
test: install
	@$(BIN)/python -m compileall -q agentops turns approvals tools
	TEST_DATABASE=sqlite $(PYTEST) -m "not slow" $(addprefix --ignore=,$(NOT_ON_SQLITE))
	TEST_DATABASE=postgresql $(PYTEST) -m "not once and not browser and not slow" $(ON_BOTH)

test-slow: install
	TEST_DATABASE=sqlite $(PYTEST) -m slow
	TEST_DATABASE=sqlite $(PYTEST) -m "not slow" $(NOT_ON_SQLITE)
	TEST_DATABASE=postgresql $(PYTEST) -m "not once and not browser" $(LATER_ON_BOTH) \
		$(addprefix --deselect=,$(ON_BOTH))

# mypy and makemigrations load the settings, which make a var/ in the home: hence a scratch one.
check: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-logo
	export AGENTOPS_HOME="$$(mktemp -d)" DATABASE_URL= && trap 'rm -r "$$AGENTOPS_HOME"' EXIT && \
		$(BIN)/mypy && $(BIN)/agentops makemigrations --check --dry-run

chaos: install
	$(BIN)/python -m tests.chaos

hosts: install
	$(BIN)/python -m tests.hosts

soak: install
	$(BIN)/python -m tests.soak

bench: install
	$(BIN)/python -m tests.benchmarks.rivals
	$(BIN)/python -m tests.benchmarks.scale
	$(BIN)/python -m tests.benchmarks.timelines
	$(BIN)/python -m tests.benchmarks

screenshots: install
	$(BIN)/python -m docs.images.retake

# Keeps the pins that still fit. For newer ones: make lock UPGRADE=--upgrade
lock: install
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --output-file $(LOCK) $(UPGRADE)
