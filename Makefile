PYTHON ?= python3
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
	$(BIN)/pytest --numprocesses 2 --dist loadfile
	$(BIN)/pytest --ds tests.hosts.settings --no-migrations -o addopts= tests/hosts

# The marker is written last, so that an interrupted install is taken up again.
.venv: .venv/installed
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[site,dev,jxl,raw,trunks]"
	touch $@
