include ../../.ci/common.mk

PYTHON ?= env python3
SEEDS ?= 0..10000

VENV := $(APPLYD_TOOLS)/conformance
CONFORMANCE := $(CARGO) test $(WORKSPACE) --test conformance --

.PHONY: test long

test: base-tools $(VENV)/installed
	$(MAKE) -C "$(ROOT)" helms
	APPLYD_PYTHON="$(VENV)/bin/python" $(CONFORMANCE) --test-threads 4

# Prints its progress, so that an interrupted run can go on with SEEDS=4000..10000.
long: base-tools
	APPLYD_SEEDS=$(SEEDS) $(CONFORMANCE) --nocapture random_sequences

$(VENV)/installed: python/requirements.txt | base-tools
	$(PYTHON) -m venv "$(VENV)"
	"$(VENV)/bin/pip" install --quiet --disable-pip-version-check --no-deps --requirement $<
	touch "$@"
