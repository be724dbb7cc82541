package io.applyd.scenarios;

import static io.applyd.scenarios.Heard.LOST;
import static io.applyd.scenarios.Heard.SYNCED;
import static io.applyd.scenarios.Scene.failure;
import static io.applyd.v1.ErrorKind.ERROR_KIND_INVALID;
import static io.applyd.v1.ErrorKind.ERROR_KIND_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.Watch;
import io.applyd.WatchOptions;
import io.applyd.v1.ApplyServiceGrpc;
import io.applyd.v1.Health;
import io.applyd.v1.Member;
import io.applyd.v1.Trigger;
import io.applyd.v1.WatchRequest;
import io.applyd.v1.WatchResponse;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a watch looks like from the other side, against a server that each test plays by hand. */
class WatchCallTest {
  private static final Duration FOREVER = Duration.ofDays(1);
  private static final WatchResponse SYNC = WatchResponse.newBuilder().setSynced(SYNCED).build();
  private static final WatchResponse TRIGGER =
      WatchResponse.newBuilder().setTrigger(Trigger.newBuilder().setSetName("web")).build();

  private record Call(WatchRequest request, Deadline deadline, StreamObserver<WatchResponse> events,
      CompletableFuture<Void> cancelled) {}

  /** Stays in onSynced until it is resumed. */
  private static final class Busy extends Heard {
    final CompletableFuture<Void> resume = new CompletableFuture<>();

    @Override
    public void onSynced() {
      super.onSynced();
      resume.join();
    }
  }

  private final BlockingQueue<Call> calls = new LinkedBlockingQueue<>();
  private final Heard heard = new Heard();
  private Server server;
  private ApplydClient client;

  @BeforeEach
  void start() throws IOException {
    server = NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0))
        .addService(new ApplyServiceGrpc.ApplyServiceImplBase() {
          @Override
          public void watch(WatchRequest request, StreamObserver<WatchResponse> events) {
            CompletableFuture<Void> cancelled = new CompletableFuture<>();
            ((ServerCallStreamObserver<WatchResponse>) events).setOnCancelHandler(() -> cancelled.complete(null));
            calls.add(new Call(request, Context.current().getDeadline(), events, cancelled));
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
  void callCarriesItsOptionsAndNoDeadline() throws InterruptedException {
    client.async().watch(new WatchOptions().fieldManager("other").namespaces("a", "b").ownerKind("Lamp.example.com")
        .members(true).observeOnly(true).requiredFeatures("novelty"), heard);
    Call call = calls.take();
    assertThat(call.deadline()).isNull();
    assertThat(call.request()).isEqualTo(WatchRequest.newBuilder().setFieldManager("other")
        .addAllNamespaces(List.of("a", "b")).setOwnerKind("Lamp.example.com").setMembers(true).setObserveOnly(true)
        .addAllRequiredFeatures(List.of("watch", "novelty")).build());
  }

  @Test
  void unknownEventIsIgnoredAndHealthIsFollowed() throws InterruptedException {
    Watch watch = client.watch(heard);
    Call call = calls.take();
    call.events().onNext(WatchResponse.getDefaultInstance());
    call.events().onNext(SYNC);
    assertThat(heard.next()).isEqualTo(SYNCED);
    assertThat(watch.healthy()).isTrue();

    Health.Builder reconnecting = Health.newBuilder();
    reconnecting.addKindsBuilder().setKind("Secret");
    call.events().onNext(WatchResponse.newBuilder().setHealth(reconnecting).build());
    assertThat(heard.next()).isEqualTo(reconnecting.build());
    assertThat(watch.healthy()).isFalse();
  }

  @Test
  void outageIsReportedOnceHoweverManyAttemptsFail() throws InterruptedException {
    client.watch(heard);
    Call first = calls.take();
    first.events().onNext(SYNC);
    first.events().onCompleted();
    calls.take().events().onError(Status.UNAVAILABLE.asException());
    calls.take().events().onError(Status.INTERNAL.asException());
    calls.take().events().onNext(SYNC);
    assertThat(List.of(heard.next(), heard.next(), heard.next())).containsExactly(SYNCED, LOST, SYNCED);
  }

  @Test
  void initialResyncIsSkippedOnlyUntilTheFirstSynced() throws InterruptedException {
    client.watch(new WatchOptions().skipInitialResync(true), heard);
    Call unsynced = calls.take();
    unsynced.events().onError(Status.UNAVAILABLE.asException());
    Call first = calls.take();
    first.events().onNext(SYNC);
    first.events().onCompleted();
    Call failed = calls.take();
    failed.events().onError(Status.UNAVAILABLE.asException());
    assertThat(List.of(unsynced, first, failed, calls.take())).map(call -> call.request().getSkipInitialResync())
        .containsExactly(true, true, false, false);
  }

  @Test
  void lastingFailureEndsTheWatch() throws InterruptedException {
    Watch watch = client.watch(heard);
    Call call = calls.take();
    call.events().onNext(SYNC);
    call.events().onError(Status.INVALID_ARGUMENT.asException());
    assertThatThrownBy(watch.ended()::join).cause().isInstanceOfSatisfying(
        ApplydException.class, failure -> assertThat(failure.kind()).isEqualTo(ERROR_KIND_INVALID));
    assertThat(heard.events).containsExactly(SYNCED, LOST);
  }

  @Test
  void waitThatTimesOutSaysWhyAndLeavesTheWatchAlone() throws InterruptedException {
    Watch watch = client.watch(heard);
    calls.take().events().onError(Status.UNAVAILABLE.withDescription("no cluster").asException());
    Call second = calls.take();
    ApplydException late = failure(() -> watch.awaitSynced(Duration.ZERO));
    assertThat(late.kind()).isEqualTo(ERROR_KIND_TIMEOUT);
    assertThat(late).hasMessageContainingAll("127.0.0.1:" + server.getPort(), "no cluster");

    second.events().onNext(SYNC);
    watch.awaitSynced(FOREVER);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void closingCancelsTheCall(boolean wholeClient) throws InterruptedException {
    Watch watch = client.watch(heard);
    Call call = calls.take();
    CompletableFuture.runAsync(wholeClient ? client::close : watch::close);
    assertThatThrownBy(() -> watch.awaitSynced(FOREVER)).isInstanceOf(CancellationException.class);
    watch.ended().join();
    call.cancelled().join();
    assertThat(heard.events).isEmpty();
  }

  @Test
  void closedClientStartsNoWatch() {
    client.close();
    assertThatIllegalStateException().isThrownBy(() -> client.watch(heard));
  }

  @Test
  void listenerThatThrowsEndsTheWatch() throws InterruptedException {
    RuntimeException enough = new RuntimeException("enough");
    Watch watch = client.watch(trigger -> {
      throw enough;
    });
    Call call = calls.take();
    call.events().onNext(TRIGGER);
    assertThatThrownBy(watch.ended()::join).cause().isSameAs(enough);
    call.cancelled().join();
  }

  @Test
  void silenceAfterSyncedReconnectsButBusyListenerDoesNot() throws InterruptedException {
    Watch slowToSync = client.watch(new Heard());
    Call unsynced = calls.take();
    Busy busy = new Busy();
    client.watch(busy);
    Call unread = calls.take();
    unread.events().onNext(SYNC);
    busy.next();

    // This one is the youngest, so the others have had as long when it gives up.
    client.watch(heard);
    Call silent = calls.take();
    silent.events().onNext(SYNC);
    silent.cancelled().join();
    calls.take().events().onNext(SYNC);
    assertThat(List.of(heard.next(), heard.next(), heard.next())).containsExactly(SYNCED, LOST, SYNCED);

    busy.resume.complete(null);
    unread.events().onNext(TRIGGER);
    assertThat(busy.next()).isEqualTo(TRIGGER.getTrigger());
    unsynced.events().onNext(SYNC);
    slowToSync.awaitSynced(FOREVER);
    assertThat(calls).isEmpty();
  }

  @Test
  void busyListenerCannotDelayClosing() throws InterruptedException {
    Busy busy = new Busy();
    Watch watch = client.watch(busy);
    Call call = calls.take();
    call.events().onNext(SYNC);
    busy.next();
    watch.close();
    call.cancelled().join();
    watch.ended().join();
    busy.resume.complete(null);
  }

  @Test
  void busyListenerHoldsTheServerBack() throws InterruptedException {
    Busy busy = new Busy();
    client.watch(busy);
    Call call = calls.take();
    call.events().onNext(SYNC);
    WatchResponse large =
        WatchResponse.newBuilder().setMember(Member.newBuilder().setObjectJson("x".repeat(1 << 20))).build();
    for (int sent = 0; sent < 32; sent++) {
      call.events().onNext(large);
    }

    // As much again passes through another watch meanwhile.
    client.watch(heard);
    Call other = calls.take();
    for (int sent = 0; sent < 32; sent++) {
      other.events().onNext(large);
      heard.next();
    }
    assertThat(((ServerCallStreamObserver<WatchResponse>) call.events()).isReady()).isFalse();

    busy.resume.complete(null);
    call.events().onNext(TRIGGER);
    busy.next(Trigger.class, trigger -> true);
  }
}
