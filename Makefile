PYTHON ?= python3
BIN := .venv/bin
FAST := --ignore tests/browser -m "not slow"
LOWEST ?= build/lowest
# The tests start many processes, which would each compile the source if bytecode were not kept.
PYTEST := OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: run setup setup-dev test test-fast test-lowest lint hooks lock browser services precomputed bench screenshots

run: setup
	$(BIN)/exprism serve $(ARGS)

setup:
	$(PYTHON) start.py --setup

# Files run in the order collected, which starts the long browser tests early and so ends both workers together.
test: setup-dev browser services
	$(PYTEST) --no-loadscope-reorder $(ARGS)

test-fast: setup-dev
	$(PYTEST) $(FAST) $(ARGS)

# The oldest release of each dependency that pyproject.toml allows. UV_TORCH_BACKEND=cpu spares 2.5 GB of downloads.
test-lowest: setup-dev
	$(BIN)/uv venv --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --python $(LOWEST) --resolution lowest-direct --requirements pyproject.toml --extra lab
	$(BIN)/uv pip install --python $(LOWEST) --editable . pytest pytest-xdist gseapy joserfc openpyxl pypdf
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/numba $(subst $(BIN),$(LOWEST)/bin,$(PYTEST)) $(FAST) $(ARGS)

# mypy and import-linter look for folders named as the packages are, so they get links that are.
lint: setup-dev
	mkdir -p build/typed/exprism
	ln -sfn ../../../analysis ../../../dashboard build/typed/exprism/
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p exprism.analysis -p exprism.dashboard
	PYTHONPATH=build/typed $(BIN)/lint-imports

hooks: setup-dev
	$(BIN)/pre-commit install

# Pins what pyproject.toml newly asks for, and keeps the other pins. ARGS=--upgrade moves them all.
lock:
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock uv
	$(BIN)/uv pip compile pyproject.toml --output-file requirements.lock --all-extras --universal \
	--python-version 3.11 --no-annotate --custom-compile-command "make lock" --quiet $(ARGS)

precomputed: setup
	NUMBA_CACHE_DIR=$${NUMBA_CACHE_DIR:-build/numba} $(BIN)/python -P precomputed/make.py

bench: setup
	NUMBA_CACHE_DIR=$${NUMBA_CACHE_DIR:-build/numba} $(BIN)/python benchmarks/peers.py $(DATA)

screenshots: browser
	$(BIN)/python docs/tutorial/screenshots.py

# Debian's Chromium with its lighter headless shell, where we may install them; else that on PATH; else Playwright's own.
browser: setup-dev
	@command -v chromium-headless-shell >/dev/null \
	|| { [ "$$(id -u)" = 0 ] && grep -qsx ID=debian /etc/os-release && apt-get update && apt-get install -y chromium chromium-headless-shell; } \
	|| command -v chromium >/dev/null \
	|| $(BIN)/playwright install --with-deps chromium

# The tests start these themselves, on loopback.
services:
	@{ command -v redis-server && PATH=$$PATH:/usr/sbin command -v nginx; } >/dev/null \
	|| { [ "$$(id -u)" = 0 ] && apt-get update && apt-get install -y redis-server nginx-light; } \
	|| { echo "The tests need redis-server and nginx. Install them with your package manager." >&2; exit 1; }

setup-dev:
	$(PYTHON) start.py --setup --dev
