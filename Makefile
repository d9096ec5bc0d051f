PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: sitemap test lint acceptance bench soak docs compiled

sitemap: $(VENV)/.product  ## make sitemap URL=https://example.com [FLAGS='--out public']
	@test -n "$$URL" || { echo 'Name the site: make sitemap URL=https://example.com' >&2; exit 2; }
	@$(BIN)/sitemapper crawl "$$URL" $(FLAGS)

test: compiled  ## Many tests wait for a pause or a time-out, so four workers keep two cores busy
	$(BIN)/pytest -q -n 4 --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

acceptance: compiled
	SITEMAPPER=$(abspath $(BIN))/sitemapper $(BIN)/pytest -q -n 3 -p no:cacheprovider ../shared/acceptance

BENCH_PACKAGES := nginx-light wget2 openjdk-17-doc
SPIDER := @spider-rs/spider-rs@0.0.157

bench: compiled  ## make bench [ONLY='java lists'] [ROUNDS=5]; needs Debian or Ubuntu
	@dpkg -s $(BENCH_PACKAGES) >/dev/null 2>&1 || { sudo=$$([ $$(id -u) = 0 ] || echo sudo); \
	  $$sudo apt-get -qq update && $$sudo env RUNLEVEL=1 apt-get -qq install --no-install-recommends $(BENCH_PACKAGES); }
	@command -v npm >/dev/null || { echo 'The peer spider-rs needs Node.js and npm. Install them first.' >&2; exit 2; }
	@test -d $(VENV)/peers/node_modules || npm install --silent --no-audit --no-fund --ignore-scripts --prefix $(VENV)/peers $(SPIDER)
	$(BIN)/python -m tests.benchmarks.bench $(ONLY)

soak: compiled
	$(BIN)/python -m tests.soak

docs: $(VENV)/.dev
	$(BIN)/python -m tests.support.settings_page
	$(BIN)/python -m tests.support.keywords

# As an installed wheel is. Under PYTHONDONTWRITEBYTECODE, every process of a test would otherwise compile it again.
compiled: $(VENV)/.dev
	@$(BIN)/python -m compileall -q crawler sitemapper

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev,render,google,cluster]'
	@touch $@ $(VENV)/.product
