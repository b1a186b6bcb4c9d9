PYTHON ?= python$(shell cat .python-version)
PORT ?= 8000
BIN := .venv/bin

.PHONY: run test

run: .venv
	$(BIN)/python manage.py serve --port $(PORT) $(if $(PHOTOS),--photos "$(PHOTOS)")

test: .venv
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
	$(BIN)/pytest --ds tests.hosts.settings --no-migrations -o addopts= tests/hosts

# uv installs torch several times quicker than pip.
# The marker is written last, so that an interrupted install is taken up again.
.venv: .venv/installed
.venv/installed: pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable ".[site,dev,jxl,raw,trunks]"
	touch $@
