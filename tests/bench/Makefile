# The benchmark, and the programs that it runs beside applyd. `test` only lints those.

include ../../.ci/common.mk
include ../../.ci/go.mk
include ../../clients/java/jdk.mk

# The binary to measure, such as the static one of `make dist`.
APPLYD ?= $(TARGET_DIR)/release/applyd
PROGRAMS := $(APPLYD_TOOLS)/bench
MAVEN := mvn --batch-mode --no-transfer-progress --quiet "-Dmaven.repo.local=$(APPLYD_TOOLS)/maven-repository"

.PHONY: test programs bench java-client

test: go java-client
	unformatted=$$(gofmt -l flux controller-runtime) && echo "$$unformatted" && test -z "$$unformatted"
	env go -C flux vet $(GO_QUICK)
	env go -C controller-runtime vet $(GO_QUICK)
	rm -rf josdk/target
	env $(MAVEN) --file josdk --activate-profiles lint compile

# The API server serves lists from its cache only with etcd 3.5.13 or later, which conda-forge lacks.
programs: go java-client
	env go -C etcd build -o "$(PROGRAMS)/etcd" go.etcd.io/etcd/server/v3
	env go -C flux build -o "$(PROGRAMS)/flux"
	env go -C controller-runtime build -o "$(PROGRAMS)/controller-runtime"
	rm -rf josdk/target/dependency
	env $(MAVEN) --file josdk package

# It needs Linux, for its figures on CPU and memory. The harness takes etcd from KUBEBUILDER_ASSETS, and
# the other programs from the PATH.
bench: base-tools programs
	$(CARGO) build --release --locked -p applyd -p applyd-bench
	cd "$(ROOT)" && KUBEBUILDER_ASSETS="$(PROGRAMS)" "$(TARGET_DIR)/release/applyd-bench" --applyd "$(APPLYD)" \
		--flux "$(PROGRAMS)/flux" --controller-runtime "$(PROGRAMS)/controller-runtime" \
		--josdk tests/bench/josdk/target/operators.jar \
		$(if $(APPLYD_TEST_BUNDLES),--kube-prometheus "$(APPLYD_TEST_BUNDLES)/kube-prometheus") $(BENCH)

java-client: jdk
	env $(MAVEN) --file "$(ROOT)/clients/java" --projects client --also-make -Dmaven.test.skip install
