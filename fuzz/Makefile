# `make` runs each target in turn, and `make patch` runs one. See docs/development.md.

include ../.ci/common.mk

FUZZ_SECONDS ?= 600
TARGETS := manifest path patch

CARGO_FUZZ_VERSION := 0.13.2
CARGO_FUZZ := $(APPLYD_TOOLS)/cargo-fuzz-$(CARGO_FUZZ_VERSION)

.DEFAULT_GOAL := all
.PHONY: all lint lock $(TARGETS)

all: $(TARGETS)

# Sanitizers need nightly Rust, and the project has no unsafe code for them to check.
# libFuzzer starts from all the folders, and writes only to the first.
$(TARGETS): $(CARGO_FUZZ)/bin/cargo-fuzz
	mkdir -p corpus/$@
	"$<" fuzz run --sanitizer none --codegen-units 16 $@ corpus/$@ $(wildcard seeds/$@) ../tests/cases -- \
		-max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=60 -print_final_stats=1

$(CARGO_FUZZ)/bin/cargo-fuzz:
	$(CARGO) install --locked --debug --root "$(CARGO_FUZZ)" cargo-fuzz@$(CARGO_FUZZ_VERSION)

# In the product's target folder, so that `cargo clean` removes this too.
lint:
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --no-default-features --target-dir "$(TARGET_DIR)" -- -D warnings

# The product's lock file goes in first, so that the versions that ship are the ones fuzzed.
lock:
	cp ../Cargo.lock Cargo.lock
	$(CARGO) update --workspace
