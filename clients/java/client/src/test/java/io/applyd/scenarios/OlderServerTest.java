package io.applyd.scenarios;

import static io.applyd.scenarios.Scene.failure;
import static io.applyd.v1.ErrorKind.ERROR_KIND_UNSUPPORTED;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Message;
import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.FinalizeOptions;
import io.applyd.InfoOptions;
import io.applyd.Item;
import io.applyd.v1.ApplyRequest;
import io.applyd.v1.ApplyResponse;
import io.applyd.v1.ApplyServiceGrpc;
import io.applyd.v1.FinalizeRequest;
import io.applyd.v1.FinalizeResponse;
import io.applyd.v1.GetInfoRequest;
import io.applyd.v1.GetInfoResponse;
import io.applyd.v1.Summary;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Against a server that ignores required_features, and has no Finalize. */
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
    client.apply(List.of(Item.of(Manifests.CONFIG_MAP).retain(true)), new ApplyOptions().owner(OWNER).prune(true));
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
