package io.applyd;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Deadline;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A call whose channel may not exist yet. It never blocks, and its deadline and cancellation hold meanwhile. */
final class DeferredCall<Q, R> extends ClientCall<Q, R> {
  private final Supplier<CompletableFuture<Channel>> source;
  private final MethodDescriptor<Q, R> method;
  private final CallOptions options;
  private final Context context = Context.current();
  /** This call's own wait, whose end leaves the child starting for the others. */
  private final CompletableFuture<Channel> channel = new CompletableFuture<>();
  private final Queue<Consumer<ClientCall<Q, R>>> steps = new ArrayDeque<>();
  /** Null until it has caught up with the steps. */
  private volatile ClientCall<Q, R> call;

  DeferredCall(Supplier<CompletableFuture<Channel>> source, MethodDescriptor<Q, R> method, CallOptions options) {
    this.source = source;
    this.method = method;
    this.options = options;
  }

  @Override
  public void start(Listener<R> listener, Metadata headers) {
    source.get().whenComplete((ready, failure) -> {
      if (failure == null) {
        channel.complete(ready);
      } else {
        channel.completeExceptionally(failure);
      }
    });
    if (!channel.isDone()) {
      limitTheWait();
    }
    channel.whenComplete((ready, failure) -> {
      if (failure == null) {
        context.run(() -> catchUp(ready.newCall(method, options), listener, headers));
      } else {
        fail(listener, failure);
      }
    });
  }

  @Override
  public void request(int messages) {
    step(started -> started.request(messages));
  }

  @Override
  public void sendMessage(Q message) {
    step(started -> started.sendMessage(message));
  }

  @Override
  public void halfClose() {
    step(ClientCall::halfClose);
  }

  @Override
  public void cancel(String message, Throwable cause) {
    if (!channel.completeExceptionally(Status.CANCELLED.withDescription(message).withCause(cause).asException())) {
      step(started -> started.cancel(message, cause));
    }
  }

  @Override
  public boolean isReady() {
    return call != null && call.isReady();
  }

  private void limitTheWait() {
    Deadline deadline = options.getDeadline();
    if (deadline != null) {
      channel.orTimeout(deadline.timeRemaining(TimeUnit.NANOSECONDS), TimeUnit.NANOSECONDS);
    }
    Context.CancellationListener giveUp =
        cancelled -> channel.completeExceptionally(Contexts.statusFromCancelled(cancelled).asException());
    context.addListener(giveUp, Runnable::run);
    channel.whenComplete((ready, failure) -> context.removeListener(giveUp));
  }

  private void step(Consumer<ClientCall<Q, R>> step) {
    synchronized (steps) {
      if (call == null) {
        steps.add(step);
        return;
      }
    }
    step.accept(call);
  }

  private void catchUp(ClientCall<Q, R> started, Listener<R> listener, Metadata headers) {
    started.start(listener, headers);
    while (true) {
      Consumer<ClientCall<Q, R>> next;
      synchronized (steps) {
        next = steps.poll();
        if (next == null) {
          call = started;
          return;
        }
      }
      next.accept(started);
    }
  }

  private void fail(Listener<R> listener, Throwable failure) {
    Status status = failure instanceof TimeoutException ? Status.DEADLINE_EXCEEDED : Status.fromThrowable(failure);
    // A copy, since many calls share one failure.
    Metadata trailers = new Metadata();
    trailers.merge(Objects.requireNonNullElseGet(Status.trailersFromThrowable(failure), Metadata::new));
    Runnable close = context.wrap(() -> listener.onClose(status, trailers));
    // A blocking stub wakes only by its executor. Other listeners must not hold up a timer or the child's thread.
    if (options.getExecutor() == null) {
      Threads.start("applyd-failure", close);
    } else {
      options.getExecutor().execute(close);
    }
  }
}
