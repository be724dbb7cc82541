package io.applyd;

import io.applyd.internal.Failures;
import io.applyd.v1.ApplyError;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Deadline;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** The channel to applyd, and the ways that a call is made on it. */
final class Connection implements AutoCloseable {
  /** Where a call's receiver runs, and its future completes. */
  enum Delivery {
    /** On a pool, one message at a time: the application's code may run there. */
    POOL,
    /** On the event loop, which saves a change of thread for each message. Only for code that never blocks. */
    DIRECT
  }

  private static final long REDIAL_MILLIS = 250;
  private static final CallOptions POOL_CALL = CallOptions.DEFAULT.withWaitForReady();
  private static final CallOptions DIRECT_CALL = POOL_CALL.withExecutor(Runnable::run);

  private final Link link;
  private final Set<Runnable> closeActions = ConcurrentHashMap.newKeySet();
  private final AtomicInteger openCalls = new AtomicInteger();
  private final AtomicBoolean timerIsSet = new AtomicBoolean();
  private volatile boolean closed;

  Connection(Link link) {
    this.link = link;
  }

  Channel channel() {
    return link.channel();
  }

  String endpoint() {
    return link.endpoint();
  }

  /**
   * Makes a call once a check has passed. It waits for applyd until its deadline, which counts from now. Cancelling
   * the future cancels both.
   */
  <Q, R, T> CompletableFuture<T> call(CompletableFuture<?> check, MethodDescriptor<Q, R> method, Q request,
      Duration timeout, Delivery delivery, Receiver<R, T> receiver) {
    if (closed) {
      throw new IllegalStateException("the client is closed");
    }
    Deadline deadline = Deadline.after(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
    CallOptions options = (delivery == Delivery.DIRECT ? DIRECT_CALL : POOL_CALL).withDeadline(deadline);
    ClientCall<Q, R> call = channel().newCall(method, options);
    Metadata headers = TraceContext.headers();

    CompletableFuture<T> future = new CompletableFuture<>();
    future.whenComplete((value, failure) -> check.cancel(false));
    check.thenRun(() -> start(call, headers, request, deadline, delivery, receiver, future)).exceptionally(wrapper -> {
      future.completeExceptionally(wrapper.getCause());
      return null;
    });
    return future;
  }

  private <Q, R, T> void start(ClientCall<Q, R> call, Metadata headers, Q request, Deadline deadline,
      Delivery delivery, Receiver<R, T> receiver, CompletableFuture<T> future) {
    AtomicBoolean ended = new AtomicBoolean();
    call.start(new ClientCall.Listener<>() {
      @Override
      public void onMessage(R message) {
        try {
          if (!future.isDone()) {
            receiver.receive(message);
            if (delivery == Delivery.POOL) {
              call.request(1);
            }
          }
        } catch (RuntimeException | Error thrownByListener) {
          future.completeExceptionally(thrownByListener);
        }
      }

      @Override
      public void onClose(Status status, Metadata trailers) {
        ended.set(true);
        if (status.isOk() && receiver.isComplete()) {
          future.complete(receiver.value());
        } else {
          future.completeExceptionally(receiver.failure(Failures.of(status, trailers, deadline, endpoint())));
        }
      }
    }, headers);
    // A ClientCall is not thread-safe, so nothing may arrive or cancel before the request is out.
    call.sendMessage(request);
    call.halfClose();
    call.request(delivery == Delivery.POOL ? 1 : Integer.MAX_VALUE);
    future.whenComplete((value, failure) -> {
      if (!ended.get()) {
        call.cancel("the caller stopped waiting", null);
      }
    });
    redialDuring(future);
  }

  /** Starts a call with no deadline, whose messages the caller requests. It is cancelled once the future is done. */
  <Q, R> ClientCall<Q, R> open(
      MethodDescriptor<Q, R> method, Q request, CompletableFuture<?> until, ClientCall.Listener<R> listener) {
    ClientCall<Q, R> call = channel().newCall(method, POOL_CALL);
    call.start(listener, new Metadata());
    call.sendMessage(request);
    call.halfClose();
    until.whenComplete((value, failure) -> call.cancel("the caller stopped listening", null));
    redialDuring(until);
    return call;
  }

  /** Why a call from {@link #open} ended. */
  ApplyError failure(Status status, Metadata trailers) {
    return Failures.of(status, trailers, null, endpoint());
  }

  /** Runs an action if the connection closes before the future is done. */
  void onClose(Runnable action, CompletableFuture<?> until) {
    closeActions.add(action);
    until.whenComplete((value, failure) -> closeActions.remove(action));
    // Checked last, so that a close on another thread cannot miss the action.
    if (closed) {
      throw new IllegalStateException("the client is closed");
    }
  }

  /** gRPC backs off for up to two minutes, which would outlast the deadline of a call after an outage. */
  private void redialDuring(CompletableFuture<?> call) {
    openCalls.incrementAndGet();
    call.whenComplete((value, failure) -> openCalls.decrementAndGet());
    redial();
  }

  /** One timer serves all calls, and stops when there are none. */
  private void redial() {
    if (openCalls.get() == 0 || closed) {
      return;
    }
    link.redial();
    if (timerIsSet.compareAndSet(false, true)) {
      CompletableFuture.delayedExecutor(REDIAL_MILLIS, TimeUnit.MILLISECONDS, Runnable::run).execute(() -> {
        timerIsSet.set(false);
        redial();
      });
    }
  }

  @Override
  public void close() {
    closed = true;
    closeActions.forEach(Runnable::run);
    link.close();
  }
}
