# What every Makefile includes, so that each also works by itself in a fresh clone.

ROOT := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))..)
CARGO ?= cargo
# Cargo's configuration can move its target folder.
TARGET_DIR := $(shell $(CARGO) metadata --manifest-path "$(ROOT)/Cargo.toml" --no-deps --format-version 1 \
	| sed 's/.*"target_directory":"\([^"]*\)".*/\1/')
# Every cargo command takes the whole workspace: with -p, features differ and dependencies build again.
WORKSPACE := --workspace --locked

APPLYD_TOOLS := $(ROOT)/.tools
APPLYD_CONDA_INSTALL := $(ROOT)/.ci/conda-install
# Recipes look a tool up on this PATH with `env`, as make 3.81 would not.
export PATH := $(if $(KUBEBUILDER_ASSETS),$(KUBEBUILDER_ASSETS):)$(APPLYD_TOOLS)/base/bin:$(PATH)

# $(call package,PROGRAM,PACKAGE) is the package, unless KUBEBUILDER_ASSETS already holds the program.
package = $(if $(and $(KUBEBUILDER_ASSETS),$(wildcard $(KUBEBUILDER_ASSETS)/$1)),,$2)
BASE_PACKAGES := $(sort \
	$(call package,buf,buf=1.66.0) \
	$(call package,cargo-deny,cargo-deny=0.19.0) \
	$(call package,etcd,etcd=3.4.16) \
	$(call package,grpcurl,grpcurl=1.9.3) \
	$(call package,kube-apiserver,kubernetes-server=1.34.3) \
	$(call package,kube-controller-manager,kubernetes-server=1.34.3) \
	$(call package,kubectl,kubernetes-client=1.34.3) \
	$(call package,python3,python=3.11.17))

.DEFAULT_GOAL := test
.NOTPARALLEL:
.PHONY: base-tools build

base-tools:
	"$(APPLYD_CONDA_INSTALL)" "$(APPLYD_TOOLS)/base" $(BASE_PACKAGES)

# With the tests, so that their dependencies' features are on and one build serves all that follows.
build:
	$(CARGO) build $(WORKSPACE) --bins --tests
