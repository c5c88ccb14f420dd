# Each target first sets up what it needs in .venv. Pass arguments as in: make test ARGS="-k conv"
PYTHON ?= python3
BIN := .venv/bin

GENERATED := $(wildcard tests/*/test_generated_*.py tests/*/*/test_generated_*.py)
CHECKED := tests/ops/test_records.py tests/compiler/schedule/test_chains.py $(GENERATED)
# mypy reads a stub in the place of its module, unless it is given the module by name.
STUBS = $(shell find framework -name '*.pyi' ! -name __init__.pyi ! -name tensor_methods.pyi)

.PHONY: train test quick checked mindone aarch64 lint stubs reference wheel record-release
.PHONY: gpu-check gpu-rehearsal
.DEFAULT_GOAL := train

train: .venv/installed-examples
	$(BIN)/python examples/train_digits.py $(ARGS)

test: .venv/installed-test
	$(BIN)/python -m pytest -n auto --dist worksteal $(ARGS)

quick:
	$(MAKE) test ARGS="tests/compiler tests/core tests/guards"

checked:
	SPORULE_CHECKED=1 $(MAKE) test ARGS="$(CHECKED) $(ARGS)"

# mindone needs older packages than .venv has, so it has a folder and a process of its own.
# The newer huggingface_hub registers a plugin of pytest, which the older one lacks.
mindone: .venv/installed-test build/mindone/installed
	PYTHONPATH=build/mindone $(BIN)/python -m pytest --disable-plugin-autoload tests/mindone $(ARGS)

build/mindone/installed: tests/mindone/requirements.txt $(BIN)/pip
	rm -rf build/mindone
	$(BIN)/python -m pip install --disable-pip-version-check --no-deps --no-compile \
		--target build/mindone --requirement $<
	@touch $@

# Fetches what it needs into build/aarch64.
aarch64: $(BIN)/pip
	PYTHON=$(BIN)/python tests/hosts/aarch64.sh

record-release: .venv/installed-test
	$(BIN)/python -m tests.releases.record $(NAME)

# Run this after changing a public name, or an op's signature or docstring.
stubs: .venv/installed-test
	$(BIN)/python -m tools.stubs

reference: .venv/installed-docs
	$(BIN)/python tools/reference.py

# Builds the wheel in dist/, and runs the README's example from it, outside the checkout.
wheel: .venv/installed-test
	rm -f dist/sporule-*.whl
	$(BIN)/python -m pip wheel --disable-pip-version-check --no-deps --wheel-dir dist .
	$(BIN)/python -m tests.interface.installation dist/sporule-*.whl

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy $(STUBS:.pyi=.py)
	$(BIN)/lint-imports

# Installs nothing, so that it works with no network. See docs/gpu.md.
gpu-check:
	$(PYTHON) tests/gpu/check_card.py $(ARGS)

# The same check on the simulator, from a copy of the tracked files with nothing beside it.
gpu-rehearsal: .venv/installed-test
	copy=$$(mktemp -d) && trap 'rm -rf "$$copy"' EXIT && \
		git ls-files -z | xargs -0 cp --parents -t "$$copy" && cd "$$copy" && \
		"$(CURDIR)/$(BIN)/python" tests/gpu/check_card.py --rehearse $(or $(ARGS),all)

# pip is the last thing that venv makes, so an attempt that failed is made again.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Sporule needs Python 3.11 or later. Name one with PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv --clear .venv

# One stamp for each of the extras in pyproject.toml. An install also writes `mindspore`'s stubs.
.venv/installed-%: pyproject.toml framework/sporule/_paths.py tools/alias_stubs.py $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check --editable ".[$*]"
	@touch $@
