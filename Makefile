# `make test` installs what it needs into .tools/ and runs every check. See docs/development.md.

include .ci/common.mk

# The parts whose own Makefile has a `test` target.
PARTS := tests/conformance deploy clients/dotnet clients/java clients/python tests/operators packaging server/codegen tests/bench
API_BASELINE := tests/api-baseline.binpb
LINTERS := $(APPLYD_TOOLS)/lint

# These tests mostly wait for the API server, so more of them run at once than a small machine has cores.
THREADS := --test-threads 4
TEST_REAL := $(CARGO) test $(WORKSPACE) --test real -- $(THREADS)

.PHONY: test tools helms lint test-rust test-real test-readme test-1.29 test-upgrade chaos image-test soak crowd simulate fuzz bench dist dist-test api-baseline $(PARTS)

test: lint test-rust test-real $(PARTS) test-readme

tools: base-tools
	"$(APPLYD_CONDA_INSTALL)" "$(LINTERS)" actionlint=1.7.12 cargo-machete=0.9.1 zizmor=1.23.1

# --all-targets leaves out the tests that plain `cargo test` does not run; the pattern takes those too.
# cargo-machete is last, because it would mend a stale lock file that the others are to find.
lint: tools
	$(CARGO) fmt --all --check
	env buf lint
	env buf breaking --against $(API_BASELINE)
	"$(LINTERS)/bin/actionlint" .github/workflows/*.yml
	"$(LINTERS)/bin/zizmor" --offline --quiet .github/workflows
	env cargo-deny deny --locked check licenses bans sources
	$(CARGO) clippy $(WORKSPACE) --all-targets -- -D warnings
	$(CARGO) clippy $(WORKSPACE) --test '*' -- -D warnings
	$(MAKE) -C fuzz lint
	tree=$$($(CARGO) tree --locked -p applyd-decide --prefix none) && ! echo "$$tree" | grep -E '^(tokio|kube|tonic)'
	.ci/unused-workspace-dependencies
	"$(LINTERS)/bin/cargo-machete" --with-metadata

test-rust:
	$(CARGO) test $(WORKSPACE) -- $(THREADS)

# As helm3 and helm4, for the tests that compare with both.
helms: base-tools
	"$(APPLYD_CONDA_INSTALL)" "$(APPLYD_TOOLS)/helm3" kubernetes-helm=3.19.0
	"$(APPLYD_CONDA_INSTALL)" "$(APPLYD_TOOLS)/helm" kubernetes-helm=4.2.0
	ln -sf ../../helm3/bin/helm "$(APPLYD_TOOLS)/base/bin/helm3"
	ln -sf ../../helm/bin/helm "$(APPLYD_TOOLS)/base/bin/helm4"

test-real: helms
	$(TEST_REAL)
	$(CARGO) test $(WORKSPACE) --test faults --test guard

# The README's first command, as it stands there.
test-readme:
	command=$$(grep -m 1 '^cargo run' README.md) && $$command

test-1.29: helms
	"$(APPLYD_CONDA_INSTALL)" "$(APPLYD_TOOLS)/1.29" kubernetes-server=1.29.4
	KUBEBUILDER_ASSETS="$(APPLYD_TOOLS)/1.29/bin" $(TEST_REAL)

# The release that a rolling update starts from. It is built from history unless the variable names it.
RELEASED := $(APPLYD_TOOLS)/ef18861
APPLYD_RELEASED_BIN ?= $(RELEASED)/target/debug/applyd

test-upgrade: base-tools $(APPLYD_RELEASED_BIN)
	APPLYD_RELEASED_BIN="$(abspath $(APPLYD_RELEASED_BIN))" $(TEST_REAL) --ignored upgrade::

$(RELEASED)/target/debug/applyd:
	mkdir -p "$(RELEASED)"
	git archive --output "$(RELEASED)/source.tar" $(notdir $(RELEASED))
	cd "$(RELEASED)" && tar -xf source.tar && $(CARGO) build --locked -p applyd --target-dir target

# CHAOS sets its length, such as 1m.
chaos: base-tools
	$(CARGO) test $(WORKSPACE) --test faults -- --ignored --nocapture chaos::

$(PARTS):
	$(MAKE) -C $@ test

image-test soak crowd:
	$(MAKE) -C deploy $@

# With -p, since nothing else is built in this profile.
simulate: export SEEDS ?= 100000
simulate:
	$(CARGO) test --locked --profile simulation -p applyd-simulation -- --nocapture

fuzz:
	$(MAKE) -C fuzz

# BENCH holds its arguments, such as "--resources 500 restart".
bench:
	$(MAKE) -C tests/bench $@

# TARGETS picks platforms, such as "x86_64-unknown-linux-musl x86_64-pc-windows-gnu".
dist dist-test:
	$(MAKE) -C packaging $@

api-baseline: base-tools
	env buf build --exclude-source-info --output $(API_BASELINE)
