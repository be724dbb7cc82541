include ../.ci/common.mk

HELM := $(APPLYD_TOOLS)/helm
HOST := $(shell rustc --print host-tuple)
# The binary as the Dockerfile builds it.
BUILT := $(TARGET_DIR)/$(HOST)/release/applyd
STATIC_BIN ?= $(BUILT)

.PHONY: test image-test has-buildah soak crowd $(BUILT)

test: base-tools
	"$(APPLYD_CONDA_INSTALL)" "$(HELM)" kubernetes-helm=4.2.0
	PATH="$(HELM)/bin:$$PATH" $(CARGO) test $(WORKSPACE) --test deploy

image-test: has-buildah base-tools $(STATIC_BIN)
	APPLYD_BIN=$(STATIC_BIN) $(CARGO) test $(WORKSPACE) --test deploy -- --ignored --nocapture

# conda-forge's buildah lacks the helper programs that a build needs.
has-buildah:
	@command -v buildah >/dev/null || { echo "This test needs buildah: install your system's package."; exit 1; }

soak: base-tools $(STATIC_BIN)
	APPLYD_BIN=$(STATIC_BIN) $(CARGO) test $(WORKSPACE) --test faults -- \
		--include-ignored --nocapture --test-threads 1 limits:: soak::

crowd: base-tools $(STATIC_BIN)
	APPLYD_BIN=$(STATIC_BIN) $(CARGO) test $(WORKSPACE) --test faults -- \
		--include-ignored --nocapture --test-threads 1 crowds::

$(BUILT):
	RUSTFLAGS="-C target-feature=+crt-static -C link-arg=-Wl,-z,pack-relative-relocs" \
		$(CARGO) build --release --locked -p applyd --target $(HOST)
