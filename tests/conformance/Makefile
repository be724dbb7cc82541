# Needs etcd, kube-apiserver, kube-controller-manager and kubectl on PATH, as the root Makefile arranges.
CARGO ?= cargo
PYTHON ?= python3
APPLYD_TOOLS ?= $(abspath ../../.tools)
SEEDS ?= 0..10000

VENV := $(APPLYD_TOOLS)/conformance
CONFORMANCE := $(CARGO) test --workspace --locked --test conformance --

.PHONY: test long

test: $(VENV)/installed
	APPLYD_PYTHON="$(VENV)/bin/python" $(CONFORMANCE) --test-threads 4

# Prints its progress, so that an interrupted run can go on with SEEDS=4000..10000.
long:
	APPLYD_SEEDS=$(SEEDS) $(CONFORMANCE) --nocapture random_sequences

$(VENV)/installed: python/requirements.txt
	$(PYTHON) -m venv "$(VENV)"
	"$(VENV)/bin/pip" install --quiet --disable-pip-version-check --no-deps --requirement $<
	touch "$@"
