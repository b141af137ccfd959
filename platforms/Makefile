# Checks of other systems and other ways to install, too slow for CI. docs/install.md lists what
# each needs. Run them through the Makefile above this one, which supplies uv.
SHELL := bash
.SHELLFLAGS := -o pipefail -c
ROOT := $(abspath ..)
WORK := $(ROOT)/build/platforms
UV ?= uv
PYTHONS ?= 3.11 3.13 3.14
PYTEST := -m pytest --quiet -p no:cacheprovider
BUILD_REQUIRES := $(WORK)/build-requires.txt

.PHONY: windows arm lowest installs

$(BUILD_REQUIRES): $(ROOT)/pyproject.toml
	mkdir -p $(@D)
	$(UV) run --quiet --no-project --python 3.11 python -c "import sys, tomllib; \
		print(*tomllib.load(sys.stdin.buffer)['build-system']['requires'], sep='\n')" < $< > $@

# Other systems, under emulation. Each has a folder with the name that conda-forge gives it.

$(WORK)/%/python:
	micromamba create --quiet --yes --prefix $@ --channel conda-forge --platform $* python=3.11 \
		$(if $(filter linux-%,$*),libstdcxx)

# The build's tools stay in one place, so that only changed files are compiled again.
# $(call cross_build,folder,the wheel's platform,a module's suffix,options)
define cross_build
	$(UV) venv --quiet --allow-existing --python 3.11 $(WORK)/builder
	$(UV) pip install --quiet --python $(WORK)/builder -r $(BUILD_REQUIRES) cmake ninja
	_PYTHON_HOST_PLATFORM=$(2) SETUPTOOLS_EXT_SUFFIX=$(3) $(UV) build --quiet --wheel $(ROOT) \
		--python $(WORK)/builder --no-build-isolation --out-dir $(1)/dist --clear -Cbuild-dir=$(1)/build \
		-Ccmake.toolchain-file=$(CURDIR)/$@.cmake -Ccmake.define.CREDENT_STRICT=ON $(4)
endef
CROSS_INSTALL := $(UV) pip install --quiet --python 3.11 --only-binary :all: \
	--reinstall-package credent hypothesis pytest

WINDOWS := $(WORK)/win-64
# Outside the checkout, since it links to /, which the build of an sdist would then search.
WINEPREFIX ?= $(HOME)/.cache/credent-wine
# NumPy needs parts of Microsoft's C library that Wine's lacks, so conda-forge's copy is used.
# Under Wine, that copy cannot take a file for a standard stream, so all three are pipes.
wine_python = true | WINEPREFIX=$(WINEPREFIX) WINEDLLOVERRIDES="ucrtbase=n,b;winedbg.exe=d" \
	WINEDEBUG=-all wine $(WINDOWS)/python/python.exe $(1) 2>&1 | cat

windows: $(WINDOWS)/python $(WINDOWS)/python/bcryptprimitives.dll $(BUILD_REQUIRES)
	$(call cross_build,$(WINDOWS),win-amd64,.cp311-win_amd64.pyd,\
		-Ccmake.define.Python_INCLUDE_DIR=$</include -Ccmake.define.Python_LIBRARY=$</libs/python311.lib)
	$(CROSS_INSTALL) $(WINDOWS)/dist/*.whl --python-platform windows --target $</Lib/site-packages
	mkdir -p $(WINEPREFIX)
	$(call wine_python,main_job.py)
	$(call wine_python,$(PYTEST) $(addprefix ../tests/,kernel storage/test_storage.py cli/test_windows.py))

$(WINDOWS)/python/bcryptprimitives.dll: process_prng.c | $(WINDOWS)/python
	x86_64-w64-mingw32-gcc-posix -shared -o $@ $<

ARM := $(WORK)/linux-aarch64

arm: $(ARM)/python $(BUILD_REQUIRES)
	$(call cross_build,$(ARM),linux-aarch64,.cpython-311-aarch64-linux-gnu.so,\
		-Ccmake.define.Python_INCLUDE_DIR=$</include/python3.11)
	$(CROSS_INSTALL) $(ARM)/dist/*.whl --python-platform aarch64-manylinux_2_28 \
		--target $</lib/python3.11/site-packages
	qemu-aarch64 -L /usr/aarch64-linux-gnu $</bin/python $(PYTEST) ../tests/kernel

# Installations on this system, each in a new environment and without the extras.

main_job = $(WORK)/$@/bin/python main_job.py $(WORK)/$@/bin/credent

lowest: $(BUILD_REQUIRES)
	$(UV) venv --quiet --clear --python 3.11 $(WORK)/$@
	$(UV) pip install --python $(WORK)/$@ --resolution lowest-direct --only-binary :all: \
		-r $(BUILD_REQUIRES) -r $(ROOT)/pyproject.toml
	$(UV) pip install --quiet --python $(WORK)/$@ --no-deps --no-build-isolation --no-cache $(ROOT) \
		-Cbuild-dir=$(WORK)/$@-build
	$(main_job)

installs: $(foreach source,wheel sdist git,$(PYTHONS:%=install-$(source)-%))

# $(call install_and_run,what)
define install_and_run
	$(UV) venv --quiet --clear --python $* $(WORK)/$@
	$(UV) pip install --quiet --python $(WORK)/$@ $(1)
	$(main_job)
endef

install-wheel-%:
	$(UV) build --quiet --wheel --python $* $(ROOT) --out-dir $(WORK)/$@-dist --clear \
		-Cbuild-dir=$(WORK)/$@-build -Ccmake.define.CREDENT_PORTABLE=ON
	$(call install_and_run,$(WORK)/$@-dist/*.whl)

install-sdist-%:
	$(UV) build --quiet --sdist --python $* $(ROOT) --out-dir $(WORK)/$@-dist --clear
	$(call install_and_run,$(WORK)/$@-dist/*.tar.gz)

# This takes the last commit, not the working tree.
install-git-%:
	$(call install_and_run,"credent @ git+file://$(ROOT)@$$(git rev-parse HEAD)")
