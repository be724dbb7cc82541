package io.applyd.scenarios;

import static io.applyd.scenarios.Scene.failure;
import static io.applyd.v1.ErrorKind.ERROR_KIND_UNSUPPORTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.Message;
import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.Condition;
import io.applyd.FinalizeOptions;
import io.applyd.InfoOptions;
import io.applyd.Item;
import io.applyd.Watch;
import io.applyd.v1.ApplyRequest;
import io.applyd.v1.ApplyResponse;
import io.applyd.v1.ApplyServiceGrpc;
import io.applyd.v1.FinalizeRequest;
import io.applyd.v1.FinalizeResponse;
import io.applyd.v1.GetInfoRequest;
import io.applyd.v1.GetInfoResponse;
import io.applyd.v1.OwnerEvent;
import io.applyd.v1.Summary;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Against a server that ignores required_features, and has no Finalize or Watch. */
class OlderServerTest {
  private static final List<String> OBJECTS = List.of(Manifests.CONFIG_MAP);
  private static final Map<String, Object> OWNER = Map.of("metadata", Map.of("name", "desk", "generation", 3));

  private final List<Message> received = new CopyOnWriteArrayList<>();
  private Server server;
  private ApplydClient client;

  @BeforeEach
  void start() throws IOException {
    server = NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0))
        .addService(new ApplyServiceGrpc.ApplyServiceImplBase() {
          @Override
          public void apply(ApplyRequest request, StreamObserver<ApplyResponse> events) {
            received.add(request);
            events.onNext(ApplyResponse.newBuilder().setSummary(Summary.getDefaultInstance()).build());
            events.onCompleted();
          }

          @Override
          public void finalize(FinalizeRequest request, StreamObserver<FinalizeResponse> events) {
            received.add(request);
            events.onError(Status.UNIMPLEMENTED.asException());
          }

          @Override
          public void getInfo(GetInfoRequest request, StreamObserver<GetInfoResponse> reply) {
            received.add(request);
            reply.onNext(GetInfoResponse.newBuilder().addFeatures("novelty").build());
            reply.onCompleted();
          }
        })
        .build().start();
    client = ApplydClient.builder("operator").endpoint("127.0.0.1:" + server.getPort()).build();
  }

  @AfterEach
  void stop() {
    client.close();
    server.shutdownNow();
  }

  @Test
  void callThatNeedsNothingNewAsksNothing() {
    Item retained = Item.of("annotations: {applyd.io/retained-by: a}").retain(true);
    client.apply(List.of(retained), new ApplyOptions().owner(OWNER).prune(true));
    assertThat(received).singleElement().isInstanceOfSatisfying(ApplyRequest.class, request -> {
      assertThat(request.getRequiredFeaturesList()).containsExactly("owner", "prune", "retain");
      assertThat(request.getOwnerGeneration()).isEqualTo(3);
    });
  }

  @Test
  void newFeatureIsAskedAbout() {
    client.apply(OBJECTS, new ApplyOptions().requiredFeatures("novelty"));
    assertThat(received).hasExactlyElementsOfTypes(GetInfoRequest.class, ApplyRequest.class);
  }

  @Test
  void missingFeatureIsRefusedByTheClient() {
    assertThat(failure(() -> client.apply(OBJECTS, new ApplyOptions().requiredFeatures("teleport"))).kind())
        .isEqualTo(ERROR_KIND_UNSUPPORTED);
    assertThat(failure(() -> client.info(new InfoOptions().requiredFeatures("teleport"))).kind())
        .isEqualTo(ERROR_KIND_UNSUPPORTED);
    assertThat(received).hasOnlyElementsOfType(GetInfoRequest.class);
  }

  @Test
  void eachNewerOptionRequiresItsFeature() {
    Item item = Item.of(Manifests.CONFIG_MAP).after("Job/a").readyWhen("true").failedWhen("false").runOnce(true)
        .restartOn("Secret/b").growClaims(true).adopt(true).watchFields(".status");
    ApplyOptions options = new ApplyOptions().readinessRule("Lamp", "true", "").helmHooks(true).recordEvents(true)
        .prune(true).previousSet("old", "").pruneWhenReady(true).pruneBlockersFirst(true).reads(OWNER)
        .blockOwnerDeletion(true).takeOver("old").finalizer("a.io/b").events(OwnerEvent.getDefaultInstance());
    assertThat(failure(() -> client.apply(List.of(item), options)).getMessage().split("\"")).contains(
        "after", "ready_when", "failed_when", "run_once", "restart_on", "grow_claims", "adopt_one", "readiness_rules",
        "helm_hooks", "record_events", "prune_previous", "prune_when_ready", "prune_blockers_first", "reads",
        "watch_fields", "block_owner_deletion", "take_over", "finalizer", "events");
    assertThat(failure(() -> client.finalize(OWNER, new FinalizeOptions().finalizer("a.io/b"))))
        .hasMessageContaining("\"finalizer\"");
    assertThat(received).hasOnlyElementsOfType(GetInfoRequest.class);
  }

  @ParameterizedTest
  @ValueSource(strings = {
    "after", "ready-when", "failed-when", "run-once", "restart-on", "grow-claims", "retain", "create-only", "keep-live"
  })
  void annotationThatWouldBeIgnoredIsNeverSent(String key) {
    List<?> annotated = List.of(Map.of("metadata", Map.of("annotations", Map.of("applyd.io/" + key, "true"))));
    assertThat(failure(() -> client.apply(annotated))).hasMessageContaining("option_annotations");
    assertThat(failure(() -> client.delete(annotated))).hasMessageContaining("option_annotations");
    assertThat(received).hasOnlyElementsOfType(GetInfoRequest.class);
  }

  @Test
  void watchFieldsAnnotationAlsoRequiresItsOwnFeature() {
    List<String> annotated = List.of("annotations: {applyd.io/after: Job/a, applyd.io/watch-fields: .status}");
    assertThat(failure(() -> client.apply(annotated))).hasMessageContainingAll("option_annotations", "watch_fields");
  }

  @Test
  void watchIsUnsupportedAndEnds() {
    Watch watch = client.watch(trigger -> {});
    ApplydException refusal = failure(() -> watch.awaitSynced(Duration.ofDays(1)));
    assertThat(refusal.kind()).isEqualTo(ERROR_KIND_UNSUPPORTED);
    assertThat(refusal).hasMessageContaining("upgrade it");
    assertThatThrownBy(watch.ended()::join).hasCauseInstanceOf(ApplydException.class);
  }

  @Test
  void summaryWithoutConditionStillGivesOne() {
    assertThat(client.apply(OBJECTS).conditions()).containsExactly(new Condition("Ready", "False", "Progressing", ""));
  }

  @Test
  void finalizeCarriesItsOptionsAndIsUnsupported() {
    FinalizeOptions options = new FinalizeOptions().namespace("shop").dryRun(true).allowDataLoss(true);
    ApplydException refusal = failure(() -> client.finalize(OWNER, options));
    assertThat(refusal.kind()).isEqualTo(ERROR_KIND_UNSUPPORTED);
    assertThat(refusal).hasMessageContaining("upgrade it");
    assertThat(received).containsExactly(FinalizeRequest.newBuilder().setOwner(client.reference(OWNER))
        .setFieldManager("operator").setNamespace("shop").setDryRun(true).setAllowDataLoss(true)
        .addAllRequiredFeatures(List.of("dry_run", "owner")).build());
  }
}
