PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-windows lint site

demo: .venv/product
	$(BIN)/glassloop demo

test: .venv/dev
	$(BIN)/python -m pytest -n 2 --dist worksteal

test-windows:
	scripts/wine.sh -m pytest -n 2 --dist loadfile

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

site: .venv/dev
	$(BIN)/python -m sphinx --quiet --fail-on-warning -c docs . build/site
	@echo "Open build/site/docs/index.html"

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml | $(BIN)/python
	@echo "Installing glassloop into .venv, which takes a few minutes."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e .
	@touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile -c constraints.txt -e ".[dev]"
	@touch $@ .venv/product
