# Each target sets up what it needs in .venv. To change the Python of an existing .venv, delete it first.
PYTHON ?= python3
BIN := .venv/bin
# The pinned versions have no wheels for a later Python, which gets the newest ones.
PINS = $(shell $(BIN)/python -c 'import sys; print("--constraint constraints.txt" * (sys.version_info < (3, 14)))')
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check $(PINS) --editable

.PHONY: demo test lint generated benchmark
.NOTPARALLEL:

demo: .venv/installed
	$(BIN)/mlbank demo demo

test: .venv/installed-test
	$(BIN)/python -m pytest --numprocesses auto

lint: .venv/installed-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

generated: .venv/installed
	$(BIN)/mlbank release
	$(BIN)/python -m mlbank.authoring.translate
	$(BIN)/python -m mlbank.authoring.catalogue docs/catalogue.md

benchmark: .venv/installed-test
	$(BIN)/python benchmarks/run.py

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing mlbank in .venv. The first time, this takes a minute or two."
	$(INSTALL) .
	@touch $@

.venv/installed-test: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing mlbank and its test tools in .venv. The first time, this takes a few minutes."
	$(INSTALL) ".[test]"
	@touch $@ .venv/installed

$(BIN)/pip:
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
	  echo "mlbank needs Python 3.11 or later, and $(PYTHON) is $$("$(PYTHON)" -V 2>&1 | grep '^Python' || echo missing)."; \
	  echo "Install a newer one and name it, as in: make $(or $(MAKECMDGOALS),demo) PYTHON=python3.12"; exit 1; } >&2
	@"$(PYTHON)" -c 'import ensurepip' 2>/dev/null || { \
	  echo "$(PYTHON) cannot make a virtual environment, because it lacks ensurepip. On Debian and Ubuntu, run"; \
	  "$(PYTHON)" -c 'import sys; print("  sudo apt install python3.%d-venv" % sys.version_info[1])'; \
	  echo "and then run make again."; exit 1; } >&2
	"$(PYTHON)" -m venv .venv
