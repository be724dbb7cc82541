# `make test` installs what it needs into .tools/ and runs every check. See docs/development.md.

export CARGO ?= cargo
export APPLYD_TOOLS := $(CURDIR)/.tools
export APPLYD_CONDA_INSTALL := $(CURDIR)/.ci/conda-install
export PATH := $(if $(KUBEBUILDER_ASSETS),$(KUBEBUILDER_ASSETS):)$(APPLYD_TOOLS)/base/bin:$(PATH)

# The parts whose own Makefile has a `test` target.
PARTS := tests/conformance deploy clients/dotnet clients/java clients/python server/codegen
API_BASELINE := tests/api-baseline.binpb

# $(call package,PROGRAM,PACKAGE) is the package, unless KUBEBUILDER_ASSETS already holds the program.
package = $(if $(and $(KUBEBUILDER_ASSETS),$(wildcard $(KUBEBUILDER_ASSETS)/$1)),,$2)
PACKAGES := $(sort \
	$(call package,buf,buf=1.66.0) \
	$(call package,cargo-deny,cargo-deny=0.19.0) \
	$(call package,etcd,etcd=3.4.16) \
	$(call package,grpcurl,grpcurl=1.9.3) \
	$(call package,kube-apiserver,kubernetes-server=1.34.3) \
	$(call package,kube-controller-manager,kubernetes-server=1.34.3) \
	$(call package,kubectl,kubernetes-client=1.34.3) \
	$(call package,python3,python=3.11.17))

# Every cargo command takes the whole workspace: with -p, features differ and dependencies build again.
WORKSPACE := --workspace --locked
BINARIES = $(shell $(CARGO) metadata --no-deps --format-version 1 | sed 's/.*"target_directory":"\([^"]*\)".*/\1/')/debug
# These tests mostly wait for the API server, so more of them run at once than a small machine has cores.
TEST_REAL := $(CARGO) test $(WORKSPACE) --test real -- --test-threads 4

.NOTPARALLEL:
.PHONY: test tools lint build test-rust test-real test-readme test-1.29 bench image-test soak api-baseline $(PARTS)

test: lint test-rust test-real $(PARTS) test-readme

tools:
	"$(APPLYD_CONDA_INSTALL)" "$(APPLYD_TOOLS)/base" $(PACKAGES)

# `env` looks a tool up on the PATH above, which make 3.81 would not.
# --all-targets leaves out the tests that plain `cargo test` does not run; the pattern takes those too.
lint: tools
	$(CARGO) fmt --all --check
	env buf lint
	env buf breaking --against $(API_BASELINE)
	env cargo-deny deny check licenses bans sources
	$(CARGO) clippy $(WORKSPACE) --all-targets -- -D warnings
	$(CARGO) clippy $(WORKSPACE) --test '*' -- -D warnings

# With the tests, so that their dependencies' features are on and one build serves all that follows.
build:
	$(CARGO) build $(WORKSPACE) --bins --tests

test-rust:
	$(CARGO) test $(WORKSPACE)

test-real: tools
	$(TEST_REAL)
	$(CARGO) test $(WORKSPACE) --test faults --test guard

# The README's first command, as it stands there.
test-readme:
	command=$$(grep -m 1 '^cargo run' README.md) && $$command

test-1.29: tools
	"$(APPLYD_CONDA_INSTALL)" "$(APPLYD_TOOLS)/1.29" kubernetes-server=1.29.4
	KUBEBUILDER_ASSETS="$(APPLYD_TOOLS)/1.29/bin" $(TEST_REAL)

$(PARTS): tools build
	APPLYD_BIN="$(BINARIES)/applyd" APPLYD_CONTROL_PLANE_BIN="$(BINARIES)/control-plane" $(MAKE) -C $@ test

image-test soak: tools
	$(MAKE) -C deploy $@

# It needs Go, for the Flux peer, and Linux, for its figures on CPU and memory.
bench: tools
	$(CARGO) build --release --locked -p applyd -p applyd-bench
	go -C tests/bench/flux build -o "$(APPLYD_TOOLS)/flux-peer"
	"$(BINARIES)/../release/applyd-bench" --applyd "$(BINARIES)/../release/applyd" --flux "$(APPLYD_TOOLS)/flux-peer" \
		$(if $(APPLYD_TEST_BUNDLES),--kube-prometheus "$(APPLYD_TEST_BUNDLES)/kube-prometheus")

api-baseline: tools
	env buf build --exclude-source-info --output $(API_BASELINE)
