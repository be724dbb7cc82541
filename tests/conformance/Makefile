include ../../.ci/common.mk
include ../../.ci/go.mk

PYTHON ?= env python3
SEEDS ?= 0..10000

export PATH := $(APPLYD_TOOLS)/node/bin:$(PATH)

VENV := $(APPLYD_TOOLS)/conformance
GO_CLIENTS := $(APPLYD_TOOLS)/go-clients
CONFORMANCE := $(CARGO) test $(WORKSPACE) --test conformance --

.PHONY: test long damage go-clients

test: base-tools $(VENV)/installed go-clients javascript/node_modules
	$(MAKE) -C "$(ROOT)" helms
	env npm --prefix javascript exec -- eslint --config javascript/eslint.config.js javascript
	APPLYD_PYTHON="$(VENV)/bin/python" APPLYD_GO_CLIENTS="$(GO_CLIENTS)" $(CONFORMANCE) --test-threads 4

# Prints its progress, so that an interrupted run can go on with SEEDS=4000..10000.
long: base-tools
	APPLYD_SEEDS=$(SEEDS) $(CONFORMANCE) --nocapture random_sequences

# Every damage of every object. APPLYD_OBJECTS names a folder of other manifests, and DAMAGES the most for a kind.
damage: base-tools
	APPLYD_DAMAGES=$(or $(DAMAGES),1000000) $(CONFORMANCE) --nocapture damaged_objects

go-clients: go
	unformatted=$$(gofmt -l go) && echo "$$unformatted" && test -z "$$unformatted"
	env go -C go vet $(GO_QUICK)
	env go -C go build $(GO_QUICK) -o "$(GO_CLIENTS)"

javascript/node_modules: javascript/package-lock.json
	"$(APPLYD_CONDA_INSTALL)" "$(APPLYD_TOOLS)/node" nodejs=24
	env npm --prefix javascript ci --ignore-scripts --no-audit --no-fund
	touch "$@"

$(VENV)/installed: python/requirements.txt | base-tools
	$(PYTHON) -m venv "$(VENV)"
	"$(VENV)/bin/pip" install --quiet --disable-pip-version-check --no-deps --requirement $<
	touch "$@"
