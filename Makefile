# h5py, which saves the fits, has no build for Python 3.15 yet. Override with PYTHON=.
PYTHON ?= python$(shell cat .python-version)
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
	$(BIN)/uv pip install --python build/lowest --resolution lowest-direct --editable . "pytest>=9"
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
	@command -v "$(PYTHON)" >/dev/null || { echo "$(PYTHON) is needed; set PYTHON= to its path."; exit 1; }
	"$(PYTHON)" -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@ .venv/installed
