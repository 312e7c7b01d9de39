# The first Python of version 3.12 or newer, on the path or from pyenv. Override with PYTHON=.
PYTHON ?= $(shell for p in python3 python3.12 python3.13 python3.14 \
	"$$(pyenv root 2>/dev/null)"/versions/3.*/bin/python3; do \
	"$$p" -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null && echo "$$p" && break; done)
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile
SEASON := data/bundesliga-2005.csv --time round

.PHONY: demo quick test lowest lint docs benchmark

demo: .venv/installed
	$(BIN)/dtm fit $(SEASON)
	@echo
	$(BIN)/dtm forecast $(SEASON) --until 33
	@echo
	$(BIN)/dtm report $(SEASON) -o report.html

quick: .venv/installed-test
	$(PYTEST) -m "not slow"

test: .venv/installed-test
	$(PYTEST)

# The README's examples, with every dependency at the lowest version that pyproject.toml allows.
lowest: .venv/installed-test
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/lowest
	$(BIN)/uv pip install --python build/lowest --resolution lowest-direct --editable . "pytest>=8"
	build/lowest/bin/pytest tests/test_docs.py -k "README and run"

lint: .venv/installed-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Any warning, such as a broken link or a malformed docstring, fails the build.
docs: .venv/installed-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env -c docs . build/site
	@echo "Open build/site/docs/index.html"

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
