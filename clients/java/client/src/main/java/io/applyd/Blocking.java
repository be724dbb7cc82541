package io.applyd;

import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.function.Function;

/** Waits for a call on the caller's thread. An interrupt cancels the call. */
final class Blocking {
  private Blocking() {}

  static <T> T await(CompletableFuture<T> call) {
    try {
      return call.get();
    } catch (InterruptedException interrupt) {
      call.cancel(false);
      throw interrupted();
    } catch (ExecutionException wrapper) {
      if (wrapper.getCause() instanceof ApplydException failure) {
        // Made again here, so that its stack shows the caller and not gRPC's thread.
        throw new ApplydException(failure.outcome());
      }
      throw new IllegalStateException(wrapper.getCause());
    }
  }

  /** Also hands the call's events to the listener on this thread. */
  static <E> Outcome relay(Function<Consumer<E>, CompletableFuture<Outcome>> start, Consumer<? super E> listener) {
    BlockingQueue<Optional<E>> events = new LinkedBlockingQueue<>();
    CompletableFuture<Outcome> call = start.apply(event -> events.add(Optional.of(event)));
    call.whenComplete((outcome, failure) -> events.add(Optional.empty()));
    try {
      for (Optional<E> event = events.take(); event.isPresent(); event = events.take()) {
        listener.accept(event.get());
      }
      return await(call);
    } catch (InterruptedException interrupt) {
      throw interrupted();
    } finally {
      call.cancel(false);
    }
  }

  private static CancellationException interrupted() {
    Thread.currentThread().interrupt();
    return new CancellationException("interrupted while waiting for applyd");
  }
}
