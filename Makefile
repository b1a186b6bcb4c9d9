PYTHON ?= python$(shell cat .python-version)
PORT ?= 8000
BIN := .venv/bin

# The tests start many processes, which must not each compile torch and Django again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test suite types hosts

run: .venv
	$(BIN)/python manage.py serve --port $(PORT) $(if $(PHOTOS),--photos "$(PHOTOS)")

test: .venv
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(MAKE) --no-print-directory --jobs 2 types suite hosts

suite: .venv
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# These two use one core each, so they take the time that the suite spends waiting.
types: .venv
	nice $(BIN)/mypy

hosts: .venv
	$(BIN)/pytest --ds tests.hosts.settings --no-migrations -o addopts= tests/hosts

# uv installs torch several times quicker than pip.
# The marker is written last, so that an interrupted install is taken up again.
.venv: .venv/installed
.venv/installed: pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable ".[site,dev,jxl,raw,trunks]"
	touch $@
