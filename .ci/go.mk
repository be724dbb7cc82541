# The target `go`. Without Go on the PATH, it comes from conda-forge.

ifeq ($(shell command -v go),)
GO_PACKAGES := go-nocgo=1.26.3
export PATH := $(APPLYD_TOOLS)/go/bin:$(PATH)
endif

# For what is only vetted or tested: client-go compiles a fifth sooner without optimisation.
GO_QUICK := "-gcflags=all=-N -l -dwarf=false"

.PHONY: go

go:
	"$(APPLYD_CONDA_INSTALL)" "$(APPLYD_TOOLS)/go" $(GO_PACKAGES)
