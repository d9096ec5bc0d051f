PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: sitemap test lint acceptance

sitemap: $(VENV)/.product  ## make sitemap URL=https://example.com [FLAGS='--out public']
	@test -n "$$URL" || { echo 'Name the site: make sitemap URL=https://example.com' >&2; exit 2; }
	@$(BIN)/sitemapper crawl "$$URL" $(FLAGS)

test: $(VENV)/.dev
	$(BIN)/pytest -q -n 3

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

acceptance: $(VENV)/.dev
	SITEMAPPER=$(abspath $(BIN))/sitemapper $(BIN)/pytest -q -n 3 -p no:cacheprovider ../shared/acceptance

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev,render,google,cluster]'
	@touch $@ $(VENV)/.product
