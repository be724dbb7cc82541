# Builds and runs generated code in each language. The generator's own tests are cargo's.

include ../../.ci/client.mk
include ../../clients/java/jdk.mk

SHARED_BUNDLES := $(abspath $(wildcard $(ROOT)/../shared/bundles))
ifneq ($(SHARED_BUNDLES),)
export APPLYD_TEST_BUNDLES ?= $(SHARED_BUNDLES)
endif

# The Python client's environment has mypy, pytest and the client itself.
VENV := $(APPLYD_TOOLS)/python
export PYTHONDONTWRITEBYTECODE := 1

export APPLYD_JAVA_CLASSPATH_FILE := $(APPLYD_TOOLS)/java-client-classpath

export DOTNET_ROOT := $(APPLYD_TOOLS)/dotnet/lib/dotnet
export DOTNET_CLI_TELEMETRY_OPTOUT := 1
export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE := 1
export DOTNET_GENERATE_ASPNET_CERTIFICATE := false
export DOTNET_NOLOGO := 1
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT := 1

.PHONY: test tools java-client

test: tools java-client build
	$(VENV)/bin/ruff check --quiet --no-cache --config tests/languages/pyproject.toml .
	$(VENV)/bin/ruff format --check --quiet --no-cache --config tests/languages/pyproject.toml .
	$(VENV)/bin/pytest --quiet tests/languages

tools: base-tools jdk
	$(MAKE) -C $(ROOT)/clients/python $(VENV)/installed
	$(MAKE) -C $(ROOT)/clients/dotnet tools

java-client: tools
	mvn --batch-mode --quiet "-Dmaven.repo.local=$(APPLYD_TOOLS)/maven-repository" --file $(ROOT)/clients/java/client \
		compile org.codehaus.mojo:exec-maven-plugin:3.6.3:exec \
		-Dexec.executable=echo -Dexec.args=%classpath "-Dexec.outputFile=$(APPLYD_JAVA_CLASSPATH_FILE)"
