# `dist` builds every package, and `dist-test` tries them. `test` tries a wheel and a jar of the binary that `build` makes.

include ../.ci/client.mk
include ../clients/java/jdk.mk

DIST ?= $(ROOT)/dist
# The Python client's environment has hatchling, pytest and the linters.
BIN := $(APPLYD_TOOLS)/python/bin
CROSS := $(APPLYD_TOOLS)/cross
CROSS_PATHS := PATH="$(CROSS)/bin:$(CROSS)/zig/bin:$$PATH" PYTHONPATH="$(CROSS)/zig" CARGO_ZIGBUILD_PYTHON_PATH="$(BIN)/python"
RUST := $(shell sed -n 's/^channel = "\(.*\)"/\1/p' "$(ROOT)/rust-toolchain.toml")
export APPLYD_TOOLS

.PHONY: test dist dist-test python java-client cross

test: python java-client base-tools build
	$(BIN)/ruff check --quiet
	$(BIN)/ruff format --check --quiet
	$(BIN)/mypy
	$(BIN)/pytest --quiet tests/test_installing.py tests/test_version.py

dist: python java-client cross
	$(CROSS_PATHS) $(BIN)/python -m applyd_dist --out "$(DIST)" --target-dir "$(TARGET_DIR)" --tag "$(TAG)" $(TARGETS)

dist-test: python jdk cross base-tools build
	$(MAKE) -C ../clients/dotnet tools
	$(CROSS_PATHS) APPLYD_DIST="$(DIST)" $(BIN)/pytest --verbose

python:
	$(MAKE) -C ../clients/python "$(APPLYD_TOOLS)/python/installed"

java-client: jdk
	env mvn --batch-mode --no-transfer-progress --quiet "-Dmaven.repo.local=$(APPLYD_TOOLS)/maven-repository" \
		--file "$(ROOT)/clients/java" --projects josdk,spring-boot --also-make -Dmaven.test.skip package

cross: python
	"$(APPLYD_CONDA_INSTALL)" "$(CROSS)" rust=$(RUST) rust-src=$(RUST)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --target "$(CROSS)/zig" --requirement requirements-cross.txt
