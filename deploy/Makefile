# Run these through the root Makefile, which installs the control plane and sets the variables:
# `make test`, `make image-test`, `make soak`.

CARGO ?= cargo
HELM := $(APPLYD_TOOLS)/helm
HOST := $(shell rustc --print host-tuple)
# The binary as the Dockerfile builds it.
BUILT := $(or $(CARGO_TARGET_DIR),$(abspath ../target))/$(HOST)/release/applyd
STATIC_BIN ?= $(BUILT)

.PHONY: test image-test soak $(BUILT)

test:
	$(APPLYD_CONDA_INSTALL) $(HELM) kubernetes-helm=4.2.0
	PATH="$(HELM)/bin:$$PATH" $(CARGO) test --workspace --test deploy

image-test: $(STATIC_BIN)
	APPLYD_BIN=$(STATIC_BIN) $(CARGO) test --workspace --test deploy -- --ignored --nocapture

soak: $(STATIC_BIN)
	APPLYD_BIN=$(STATIC_BIN) $(CARGO) test --workspace --test faults -- \
		--include-ignored --nocapture --test-threads 1 limits:: soak::

$(BUILT):
	RUSTFLAGS="-C target-feature=+crt-static" $(CARGO) build --release --locked -p applyd --target $(HOST)
