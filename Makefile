# Not yet 3.15, for which orjson has no wheel.
VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin

.PHONY: serve test check pins

serve: .venv/requirements.installed
	$(BIN)/lssfit serve $(ARGS)

test: .venv/requirements-dev.installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

check: .venv/requirements-dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv. Its lock file would record the registry's address, and these files do not.
PIN := uv pip compile --quiet --universal --generate-hashes --no-header --no-annotate --python-version $(VERSION)
pins:
	$(PIN) $(ARGS) pyproject.toml -o requirements.txt
	$(PIN) $(ARGS) pyproject.toml --all-extras -c requirements.txt -o requirements-dev.txt

.venv/%.installed: %.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -r $<
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14))' || \
		{ echo "lssfit needs Python $(VERSION). Install it, or give its path as PYTHON=." >&2; exit 1; }
	$(PYTHON) -m venv .venv
