# The first Python of version 3.12 or newer, on the path or from pyenv. Override with PYTHON=.
PYTHON ?= $(shell for p in python3 python3.12 python3.13 python3.14 \
	"$$(pyenv root 2>/dev/null)"/versions/3.*/bin/python3; do \
	"$$p" -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null && echo "$$p" && break; done)
BIN := .venv/bin
SEASON := data/bundesliga-2005.csv --time round

.PHONY: demo test lint benchmark

demo: .venv/installed
	$(BIN)/dtm fit $(SEASON)
	@echo
	$(BIN)/dtm forecast $(SEASON) --until 33
	@echo
	$(BIN)/dtm report $(SEASON) -o report.html

test: .venv/installed-test
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-benchmark
	$(BIN)/python benchmarks/run.py $(ONLY)

$(BIN)/python:
	@test -n "$(PYTHON)" || { echo "Python 3.12 or newer is needed; set PYTHON= to its path."; exit 1; }
	"$(PYTHON)" -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@ .venv/installed
