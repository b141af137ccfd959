# Each target sets up what it needs in .venv. Choose the interpreter with PYTHON=python3.13.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet
BUILD_INPUTS := pyproject.toml CMakeLists.txt $(wildcard cpp/*)

.PHONY: app demo test lint sanitize gallery docs bench dist windows arm lowest installs

demo: .venv/.installed
	$(BIN)/python examples/demo.py

app: .venv/.app
	$(BIN)/credent app

test: .venv/.tools
	OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses 2 --dist loadfile

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror cpp/*
	npx --yes @biomejs/biome@2.6.12 ci --error-on-warnings

# Builds the C++ with warnings as errors, AddressSanitizer and UBSan (GCC on Linux), and tests it.
sanitize: .venv/.tools
	$(PIP) --no-deps --upgrade --target build/sanitized . -Cbuild-dir=build/sanitizing \
		-Ccmake.define.CREDENT_STRICT=ON -Ccmake.define.CREDENT_SANITIZE=ON \
		-Ccmake.define.CREDENT_EMULATE=ON -Ccmake.define.CREDENT_PORTABLE=ON
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0 PYTHONPATH=build/sanitized:$$($(BIN)/python -c \
		"import sysconfig; print(sysconfig.get_path('purelib'))") \
		$(BIN)/python -S -m pytest --quiet --capture=sys tests/kernel

gallery: .venv/.installed
	$(BIN)/python docs/build_gallery.py

docs: gallery .venv/.tools
	$(BIN)/sphinx-build --quiet --fail-on-warning --doctree-dir build/doctrees docs site

bench: .venv/.tools
	$(MAKE) -C benchmarks DATA=$(abspath $(DATA))

dist: .venv/.tools
	CREDENT_PORTABLE=ON $(BIN)/python -m build

windows arm lowest installs: .venv/.platforms
	$(MAKE) -C platforms $@ UV=$(abspath $(BIN)/uv)

.venv/.created:
	$(PYTHON) -m venv .venv
	$(PIP) "pip>=25.1"
	touch $@

.venv/.installed: .venv/.created $(BUILD_INPUTS)
	$(PIP) --editable .
	touch $@

.venv/.app: .venv/.created $(BUILD_INPUTS)
	$(PIP) --editable ".[app]"
	touch $@ .venv/.installed

.venv/.platforms: .venv/.created pyproject.toml
	$(PIP) --group platforms
	touch $@

.venv/.tools: .venv/.installed
	$(PIP) --group dev
	touch $@
