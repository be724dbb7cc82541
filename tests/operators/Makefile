# The example operators as processes, on a real control plane and on the fake.
#
#   make test OPERATORS=kopf                     only that one; the other is josdk
#   make test APPLYD_OPERATOR_COMMAND="..."      any other Site operator, in place of both
#   make test PYTEST_FLAGS="--cluster=fake -k deletion"

include ../../.ci/client.mk
include $(ROOT)/clients/java/jdk.mk

VENV := $(APPLYD_TOOLS)/python
OPERATORS ?= $(if $(APPLYD_OPERATOR_COMMAND),other,kopf josdk)

.PHONY: test lint environment kopf josdk other

test: lint build $(OPERATORS)
	$(VENV)/bin/pytest --quiet $(addprefix --operator=,$(OPERATORS)) $(PYTEST_FLAGS)

lint: environment
	$(VENV)/bin/ruff check --quiet
	$(VENV)/bin/ruff format --check --quiet
	$(VENV)/bin/mypy

environment:
	$(MAKE) -C $(ROOT)/clients/python $(VENV)/installed

josdk:
	$(MAKE) -C $(ROOT)/clients/java example

kopf other:
