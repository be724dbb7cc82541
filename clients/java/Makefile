# Run by the root Makefile (`make clients/java`), which sets the APPLYD_ variables.
# The stubs are generated from proto/ in every build, so they cannot be stale.

# Without Maven or a JDK of version 17 or later, both come from conda-forge.
ifeq ($(and $(shell command -v mvn),$(shell javac --release 17 --version 2>/dev/null)),)
PACKAGES := maven=3.9.16 openjdk=17.0.18
export JAVA_HOME := $(APPLYD_TOOLS)/java/lib/jvm
export PATH := $(APPLYD_TOOLS)/java/bin:$(PATH)
endif

export MAVEN_OPTS += -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
MAVEN := mvn --batch-mode --no-transfer-progress "-Dmaven.repo.local=$(APPLYD_TOOLS)/maven-repository"

.PHONY: test tools

test: tools
	rm -rf client/target example/target
	./on-cluster.sh sh -c '"$$@" --activate-profiles lint install && consumer/check.sh "$$@"' sh $(MAVEN)

tools:
	"$(APPLYD_CONDA_INSTALL)" "$(APPLYD_TOOLS)/java" $(PACKAGES)
