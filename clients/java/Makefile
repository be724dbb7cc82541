# The stubs are generated from proto/ in every build, so they cannot be stale.

include ../../.ci/client.mk
include jdk.mk

MAVEN := mvn --batch-mode --no-transfer-progress "-Dmaven.repo.local=$(APPLYD_TOOLS)/maven-repository"
SPRING_BOOT := 4.2.1
BOMS := io.quarkus:quarkus-bom:3.40.2.1 io.quarkus:quarkus-bom:4.0.2.1 \
	org.springframework.boot:spring-boot-dependencies:$(SPRING_BOOT)

.PHONY: test example frameworks

test: jdk base-tools build
	rm -rf */target
	./on-cluster.sh sh -c '"$$@" --activate-profiles lint install && consumer/check.sh "$$@"' sh $(MAVEN)

# Gives example/target/site-operator.jar, and beside it the libraries that it loads.
example: jdk
	env $(MAVEN) --quiet --projects example --also-make -Dmaven.test.skip package

# Not in `test`, since Quarkus is large to fetch and slow to start.
frameworks: jdk base-tools build
	env $(MAVEN) --quiet --projects client --also-make -Dmaven.test.skip install
	BOMS="$(BOMS)" ./on-cluster.sh consumer/check.sh $(MAVEN)
	env $(MAVEN) --file spring-boot -Dspring-boot.version=$(SPRING_BOOT) test
	env $(MAVEN) --file quarkus --activate-profiles lint test
