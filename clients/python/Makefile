include ../../.ci/client.mk

PYTHON ?= env python3
VENV := $(APPLYD_TOOLS)/python
BIN := $(VENV)/bin
# uv fills the environment in a tenth of pip's time.
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps
FRESH := $(VENV)/stubs
PROTOS := $(wildcard $(ROOT)/proto/applyd/v1/*.proto $(ROOT)/proto/applyd/fake/v1/*.proto)
STUB_FOLDERS := v1 fake

.PHONY: test lint stubs check-stubs fresh-stubs

test: check-stubs lint build
	$(BIN)/pytest --quiet
	PYTHONPATH=$(VENV)/older $(BIN)/pytest --quiet tests/test_models.py -k kubernetes

lint: $(VENV)/installed
	$(BIN)/ruff check --quiet
	$(BIN)/ruff format --check --quiet
	$(BIN)/mypy

stubs: fresh-stubs
	for folder in $(STUB_FOLDERS); do rm -rf src/applyd/$$folder && cp -R $(FRESH)/applyd/$$folder src/applyd/; done

check-stubs: fresh-stubs
	@for folder in $(STUB_FOLDERS); do diff -r -x __pycache__ $(FRESH)/applyd/$$folder src/applyd/$$folder \
		|| { echo "The Python stubs are stale: run make -C clients/python stubs"; exit 1; }; done

fresh-stubs: $(VENV)/installed
	@rm -rf $(FRESH) && mkdir $(FRESH)
	@$(BIN)/python -m grpc_tools.protoc -I $(ROOT)/proto --python_out=$(FRESH) --pyi_out=$(FRESH) $(PROTOS)
	@$(BIN)/python -m grpc_tools.protoc -I $(ROOT)/proto --grpc_python_out=$(FRESH) \
		applyd/v1/service.proto applyd/fake/v1/fake.proto
	@touch $(FRESH)/applyd/v1/__init__.py $(FRESH)/applyd/fake/__init__.py $(FRESH)/applyd/fake/v1/__init__.py

# The models of the `kubernetes` package were rewritten on pydantic, so an older release is tested too.
$(VENV)/installed: requirements-dev.txt pyproject.toml | base-tools
	$(PYTHON) -m venv --clear $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check uv==0.13.15
	$(INSTALL) --requirement requirements-dev.txt
	$(INSTALL) --no-build-isolation --editable .
	$(INSTALL) --target $(VENV)/older kubernetes==35.0.0
	touch $@
