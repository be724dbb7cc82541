# `make test` checks the stubs, the layout and the tutorial. Where a NuGet feed answers, it also builds, lints and runs the tests.

include ../../.ci/client.mk

export DOTNET_ROOT := $(APPLYD_TOOLS)/dotnet/lib/dotnet
export PATH := $(DOTNET_ROOT):$(PATH)
export DOTNET_CLI_TELEMETRY_OPTOUT := 1
export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE := 1
export DOTNET_GENERATE_ASPNET_CERTIFICATE := false
export DOTNET_NOLOGO := 1
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT := 1
export NUGET_ENHANCED_MAX_NETWORK_TRY_COUNT := 1
export NUGET_ENHANCED_NETWORK_RETRY_DELAY_MILLISECONDS := 0

DOTNET := "$(DOTNET_ROOT)/dotnet"
GRPC := $(APPLYD_TOOLS)/grpc-csharp
PROTOS := $(patsubst $(ROOT)/proto/%,%,$(wildcard $(ROOT)/proto/applyd/v1/*.proto $(ROOT)/proto/applyd/fake/v1/*.proto))
RESTORE_SECONDS := 40

.PHONY: test test-restored tools fresh-stubs stubs check-stubs check-whitespace check-tutorial example

# Only a feed that cannot be reached (NU1301) or that hangs (124) is a reason to skip. Any other fault of the restore fails.
test: check-stubs check-whitespace check-tutorial
	@log=$$(timeout $(RESTORE_SECONDS) $(DOTNET) restore tests --disable-build-servers 2>&1); status=$$?; \
	skipped='.NET SKIPPED: the client was neither compiled nor tested, because'; \
	if [ $$status = 0 ]; then $(MAKE) test-restored; \
	elif [ $$status = 124 ]; then echo "$$skipped no NuGet feed answered within $(RESTORE_SECONDS) s."; \
	elif reason=$$(echo "$$log" | grep -m 1 -o 'NU1301: [^[]*'); then echo "$$skipped no NuGet feed can be reached. $$reason"; \
	else echo "$$log"; exit 1; fi

# The build runs the analyzers and the style rules, with warnings as errors.
test-restored: tools base-tools build
	$(DOTNET) build tests --disable-build-servers
	$(DOTNET) tests/bin/Debug/net8.0/Applyd.Tests.dll
	$(DOTNET) format Applyd.sln --no-restore --verify-no-changes

tools:
	"$(APPLYD_CONDA_INSTALL)" "$(APPLYD_TOOLS)/dotnet" dotnet-sdk=8.0.408 dotnet-aspnetcore=8.0.15
	"$(APPLYD_CONDA_INSTALL)" "$(GRPC)" libgrpc=1.73.1 libprotobuf=6.31.1

fresh-stubs: tools
	rm -rf obj/stubs && mkdir -p obj/stubs
	"$(GRPC)/bin/protoc" -I "$(ROOT)/proto" -I "$(GRPC)/include" --plugin=protoc-gen-grpc="$(GRPC)/bin/grpc_csharp_plugin" \
		--csharp_out=file_extension=.g.cs:obj/stubs --grpc_out=no_server,file_suffix=Grpc.g.cs:obj/stubs $(PROTOS)

stubs: fresh-stubs
	rm -rf src/Generated && mv obj/stubs src/Generated

check-stubs: fresh-stubs
	@diff -rq src/Generated obj/stubs || { echo 'The C# stubs are stale: run `make -C clients/dotnet stubs`.'; exit 1; }

check-whitespace: tools
	$(DOTNET) format whitespace --folder --verify-no-changes

check-tutorial:
	awk -f check-tutorial.awk example/*.cs example/deploy/* tests/ExampleTests.cs "$(ROOT)/docs/tutorial-dotnet.md"

example: tools
	$(DOTNET) build example --disable-build-servers
