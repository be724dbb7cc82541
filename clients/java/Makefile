# The stubs are generated from proto/ in every build, so they cannot be stale.

include ../../.ci/client.mk
include jdk.mk

MAVEN := mvn --batch-mode --no-transfer-progress "-Dmaven.repo.local=$(APPLYD_TOOLS)/maven-repository"

.PHONY: test

test: jdk base-tools build
	rm -rf client/target example/target
	./on-cluster.sh sh -c '"$$@" --activate-profiles lint install && consumer/check.sh "$$@"' sh $(MAVEN)
