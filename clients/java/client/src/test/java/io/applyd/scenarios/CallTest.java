package io.applyd.scenarios;

import static io.applyd.scenarios.Scene.failure;
import static io.applyd.v1.ErrorKind.ERROR_KIND_TIMEOUT;
import static io.applyd.v1.ErrorKind.ERROR_KIND_UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.InfoOptions;
import io.applyd.Item;
import io.applyd.Outcome;
import io.applyd.StatusOptions;
import io.applyd.v1.ApplyError;
import io.applyd.v1.ApplyRequest;
import io.applyd.v1.ApplyResponse;
import io.applyd.v1.ApplyServiceGrpc;
import io.applyd.v1.ExtractRequest;
import io.applyd.v1.ExtractResponse;
import io.applyd.v1.Plan;
import io.applyd.v1.Summary;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.api.trace.TraceFlags;
import io.opentelemetry.api.trace.TraceState;
import io.opentelemetry.context.Context;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a call looks like from the other side, and endings that applyd itself never gives. */
class CallTest {
  private static final List<String> OBJECTS = List.of(Manifests.CONFIG_MAP);

  private final CompletableFuture<Metadata> headers = new CompletableFuture<>();
  private final CompletableFuture<ApplyRequest> sent = new CompletableFuture<>();
  private final CompletableFuture<Long> secondsLeft = new CompletableFuture<>();
  private final CompletableFuture<StreamObserver<ApplyResponse>> stream = new CompletableFuture<>();
  private final CountDownLatch cancelled = new CountDownLatch(1);
  private Server server;
  private ApplydClient client;

  /** Starts a server whose apply sends a Plan and then nothing, and whose extract breaks after its reply. */
  @BeforeEach
  void start() throws IOException {
    server = NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0))
        .addService(new ApplyServiceGrpc.ApplyServiceImplBase() {
          @Override
          public void apply(ApplyRequest request, StreamObserver<ApplyResponse> events) {
            ((ServerCallStreamObserver<ApplyResponse>) events).setOnCancelHandler(cancelled::countDown);
            sent.complete(request);
            secondsLeft.complete(io.grpc.Context.current().getDeadline().timeRemaining(TimeUnit.SECONDS));
            events.onNext(ApplyResponse.newBuilder().setPlan(Plan.getDefaultInstance()).build());
            stream.complete(events);
          }

          @Override
          public void extract(ExtractRequest request, StreamObserver<ExtractResponse> reply) {
            reply.onNext(ExtractResponse.getDefaultInstance());
            reply.onError(Status.INTERNAL.asException());
          }
        })
        .intercept(new ServerInterceptor() {
          @Override
          public <Q, R> ServerCall.Listener<Q> interceptCall(
              ServerCall<Q, R> call, Metadata received, ServerCallHandler<Q, R> next) {
            headers.complete(received);
            return next.startCall(call, received);
          }
        })
        .build().start();
    client = ApplydClient.builder("operator").endpoint(" localhost:" + server.getPort() + "\n").build();
  }

  @AfterEach
  void stop() {
    client.close();
    server.shutdownNow();
  }

  @Test
  void streamThatEndsWellWithoutSummaryIsStillCut() {
    stream.thenAccept(StreamObserver::onCompleted);
    ApplydException cut = failure(() -> client.apply(OBJECTS));
    assertThat(cut.kind()).isEqualTo(ERROR_KIND_UNAVAILABLE);
    assertThat(cut.retryable()).isTrue();
    assertThat(cut.outcome().retryAfter()).contains(Duration.ofSeconds(5));
  }

  @Test
  void badStatusOutweighsGoodSummary() {
    stream.thenAccept(events -> {
      events.onNext(ApplyResponse.newBuilder().setSummary(Summary.newBuilder().setCreated(1).setReady(true)).build());
      events.onError(Status.INTERNAL.asException());
    });
    ApplydException cut = failure(() -> client.apply(OBJECTS));
    Outcome outcome = cut.outcome();
    assertThat(cut.kind()).isEqualTo(ERROR_KIND_UNAVAILABLE);
    assertThat(outcome.ready()).isFalse();
    assertThat(outcome.error()).contains(cut.error());
    assertThat(outcome.notReadyReason()).isEqualTo(cut.getMessage());
    assertThat(outcome.retryAfter()).contains(Duration.ofSeconds(5));
    assertThat(outcome.summary()).map(Summary::getCreated).contains(1);
  }

  @Test
  void badStatusOutweighsSingleReply() {
    assertThat(failure(() -> client.extract(Map.of())).kind()).isEqualTo(ERROR_KIND_UNAVAILABLE);
  }

  @ParameterizedTest
  @CsvSource({"INVALID_ARGUMENT, INVALID, false", "NOT_FOUND, NOT_FOUND, false", "OUT_OF_RANGE, TOO_LARGE, false",
      "RESOURCE_EXHAUSTED, UNAVAILABLE, true", "FAILED_PRECONDITION, UNAVAILABLE, true"})
  void statusWithoutTrailerIsJudgedByItsCode(Status.Code code, String kind, boolean retryable) {
    stream.thenAccept(events -> events.onError(code.toStatus().asException()));
    ApplydException failure = failure(() -> client.apply(OBJECTS));
    assertThat(failure.kind().name()).isEqualTo("ERROR_KIND_" + kind);
    assertThat(failure.retryable()).isEqualTo(retryable);
  }

  @Test
  void retryableErrorInSummaryAlwaysSuggestsPause() {
    ApplyError passing = ApplyError.newBuilder().setKind(ERROR_KIND_UNAVAILABLE).setRetryable(true).build();
    stream.thenAccept(events -> {
      events.onNext(ApplyResponse.newBuilder().setSummary(Summary.newBuilder().setError(passing)).build());
      events.onCompleted();
    });
    assertThat(failure(() -> client.apply(OBJECTS)).outcome().retryAfter()).contains(Duration.ofSeconds(5));
  }

  @Test
  void infoTakesItsOwnTimeout() {
    assertThat(failure(() -> client.info(new InfoOptions().timeout(Duration.ZERO))).kind())
        .isEqualTo(ERROR_KIND_TIMEOUT);
  }

  @Test
  void callThatTheServerLacksIsNotRetryable() {
    assertThat(failure(client::info).retryable()).isFalse();
  }

  @Test
  void conditionOfCallThatBreaksAfterItsSummaryIsNotTheServers() {
    Summary.Builder summary = Summary.newBuilder().setReady(true);
    summary.getConditionBuilder().setType("Ready").setStatus("True").setReason("Ready");
    stream.thenAccept(events -> {
      events.onNext(ApplyResponse.newBuilder().setSummary(summary).build());
      events.onError(Status.INTERNAL.asException());
    });
    assertThat(failure(() -> client.apply(OBJECTS)).outcome().conditions().get(0).reason()).isEqualTo("Unavailable");
  }

  @Test
  void errorKindOfNewerServerReadsAsFailed() {
    Summary summary = Summary.newBuilder().setError(ApplyError.newBuilder().setKindValue(99)).build();
    stream.thenAccept(events -> {
      events.onNext(ApplyResponse.newBuilder().setSummary(summary).build());
      events.onCompleted();
    });
    assertThat(failure(() -> client.apply(OBJECTS)).outcome().conditions().get(0).reason()).isEqualTo("Failed");
  }

  @Test
  void statusCallCarriesItsOptions() {
    client.async().applyStatus(Map.of(), List.of(), Map.of("phase", "On"), new StatusOptions().fieldManager("other")
        .force(true).dryRun(true).migrateFrom("old").returnObjects(true).timeout(Duration.ofHours(1)));
    assertThat(sent.join().toBuilder().clearManifests().build()).isEqualTo(ApplyRequest.newBuilder()
        .setFieldManager("other").setForce(true).setDryRun(true).addMigrateFrom("old").setReturnObjects(true)
        .addAllRequiredFeatures(List.of("dry_run", "force", "migrate_from", "return_objects", "subresource")).build());
    assertThat(secondsLeft.join()).isGreaterThan(60L);
  }

  @Test
  void itemOfItemIsRefusedSoThatNoOptionIsLost() {
    assertThatIllegalArgumentException().isThrownBy(() -> Item.of(Item.of(Manifests.CONFIG_MAP)).retain(true));
  }

  @Test
  void deadlineIsRetryableTimeoutThatNamesTheEndpoint() {
    ApplydException late = failure(() -> client.apply(OBJECTS, new ApplyOptions().timeout(Duration.ofMillis(100))));
    assertThat(late.kind()).isEqualTo(ERROR_KIND_TIMEOUT);
    assertThat(late.retryable()).isTrue();
    assertThat(late).hasMessageContaining("localhost:" + server.getPort());
  }

  @Test
  void defaultDeadlineIsOneMinuteOnTopOfTheWait() {
    client.async().apply(OBJECTS, new ApplyOptions().waitFor(Duration.ofHours(1)));
    assertThat(secondsLeft.join()).isBetween(3601L, 3660L);
  }

  @Test
  void cancellingTheFutureCancelsTheCall() throws InterruptedException {
    CompletableFuture<Outcome> call = client.async().apply(OBJECTS, new ApplyOptions().timeout(Duration.ofDays(1)));
    stream.join();
    call.cancel(true);
    cancelled.await();
  }

  @Test
  void interruptCancelsTheCall() throws InterruptedException {
    stream.thenRun(Thread.currentThread()::interrupt);
    assertThatThrownBy(() -> client.apply(OBJECTS, new ApplyOptions().timeout(Duration.ofDays(1))))
        .isInstanceOf(CancellationException.class);
    assertThat(Thread.interrupted()).isTrue();
    cancelled.await();
  }

  @Test
  void listenerThatThrowsCancelsTheCall() throws InterruptedException {
    RuntimeException enough = new RuntimeException("enough");
    assertThatThrownBy(() -> client.applyEvents(OBJECTS, new ApplyOptions().timeout(Duration.ofDays(1)), event -> {
      throw enough;
    })).isSameAs(enough);
    cancelled.await();
  }

  @Test
  void asyncListenerAndFutureMayMakeBlockingCalls() {
    // On the event loop, each of these would wait for itself.
    CompletableFuture<ApplydException> inListener = new CompletableFuture<>();
    CompletableFuture<ApplydException> inFuture = client.async()
        .applyEvents(OBJECTS, new ApplyOptions(), event -> inListener.complete(failure(client::info)))
        .handle((outcome, cut) -> failure(client::info));
    stream.join().onCompleted();
    assertThat(List.of(inListener.join(), inFuture.join())).noneMatch(ApplydException::retryable);
  }

  @Test
  void currentSpanIsPassedOn() {
    String trace = "0123456789abcdef0123456789abcdef";
    Span span =
        Span.wrap(SpanContext.create(trace, "00000000000000aa", TraceFlags.getSampled(), TraceState.getDefault()));
    Context.root().with(span).wrap(() -> {
      client.async().apply(OBJECTS);
    }).run();
    assertThat(headers.join().get(Metadata.Key.of("traceparent", Metadata.ASCII_STRING_MARSHALLER)))
        .isEqualTo("00-" + trace + "-00000000000000aa-01");
  }

  @Test
  void blankEndpointIsUnset() {
    assertThatNoException().isThrownBy(() -> ApplydClient.builder("operator").endpoint(" ").build().close());
  }

  @ParameterizedTest
  @ValueSource(strings = {"50051", "unix://relative.sock", "192.0.2.1:1", "example.test:1", "http://127.0.0.1:1",
      "localhost:0", "localhost:99999"})
  void endpointIsSocketOrLoopback(String endpoint) {
    assertThatIllegalArgumentException().isThrownBy(() -> ApplydClient.builder("operator").endpoint(endpoint))
        .withMessageContaining("unix:///absolute/path");
  }
}
