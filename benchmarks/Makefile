# `make DATA=DIR` runs every benchmark, and `make uci DATA=DIR ARGS="--splits 2"` runs one.
# A table is printed as it grows, and becomes ../build/bench/NAME.md once its script has succeeded.
PYTHON := ../.venv/bin/python
PEERS := ../build/peers
RESULTS := ../build/bench

SHELL := bash
.SHELLFLAGS := -o pipefail -c
# Timings need the machine to themselves.
.NOTPARALLEL:

BENCHMARKS := build commands leapfrog reading real_tables designed simulators verdict small_designs relevance effects \
	measurements chemistry knowledge allowables groups joint versus_bde textbook_speed pytorch \
	posteriordb mclmc_bias campaigns fidelities boundary decisions rounds app scaling uci
environment = $(PEERS)/$(1)/.installed
peer = --peer-python $(PEERS)/$(1)/bin/python
data = --data "$(or $(DATA),$(error Name the folder of data sets: make DATA=DIR))"

.PHONY: all peers gpu $(BENCHMARKS)

# `gpu` joins in where there is a card.
all: $(BENCHMARKS) $(if $(shell command -v nvidia-smi),gpu)

peers: $(patsubst peers/%.txt,$(call environment,%),$(wildcard peers/*.txt))

$(BENCHMARKS) gpu:
	@mkdir -p $(RESULTS)
	$(PYTHON) -u $@.py $(OPTIONS) $(ARGS) | tee $(RESULTS)/$@.partial
	@mv $(RESULTS)/$@.partial $(RESULTS)/$@.md

app commands designed effects fidelities gpu joint knowledge measurements uci: OPTIONS = $(data)
campaigns: OPTIONS = $(data) $(call peer,baybe)
campaigns: $(call environment,baybe)
posteriordb: OPTIONS = $(data) $(call peer,numpyro)
posteriordb: $(call environment,numpyro)
chemistry real_tables: OPTIONS = $(data) $(call peer,regressors)
chemistry real_tables: $(call environment,regressors)
versus_bde: OPTIONS = $(data) $(call peer,bde)
versus_bde: $(call environment,bde)
textbook_speed: OPTIONS = $(call peer,numpyro)
textbook_speed: $(call environment,numpyro)
pytorch: OPTIONS = $(call peer,laplace-torch)
pytorch: $(call environment,laplace-torch)

$(call environment,laplace-torch): PIP_OPTIONS = --no-deps
$(call environment,%): peers/%.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet $(PIP_OPTIONS) --requirement $<
	touch $@
