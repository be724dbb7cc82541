# Without Maven or a JDK of version 17 or later, both come from conda-forge.
ifeq ($(and $(shell command -v mvn),$(shell javac --release 17 --version 2>/dev/null)),)
JDK_PACKAGES := maven=3.9.16 openjdk=17.0.18
export JAVA_HOME := $(APPLYD_TOOLS)/java/lib/jvm
export PATH := $(APPLYD_TOOLS)/java/bin:$(PATH)
endif

export MAVEN_OPTS += -XX:TieredStopAtLevel=1 -XX:+UseSerialGC

.PHONY: jdk

jdk:
	"$(APPLYD_CONDA_INSTALL)" "$(APPLYD_TOOLS)/java" $(JDK_PACKAGES)
