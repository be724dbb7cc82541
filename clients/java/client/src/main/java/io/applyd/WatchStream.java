package io.applyd;

import io.applyd.v1.ApplyError;
import io.applyd.v1.ApplyServiceGrpc;
import io.applyd.v1.WatchRequest;
import io.applyd.v1.WatchResponse;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** One Watch call, for one thread to read. It asks for a message only when it is read, so it holds one at most. */
final class WatchStream implements AutoCloseable {
  /** Three heartbeats. They start at the first Synced, which a large cluster can take longer to reach. */
  private static final long SILENCE_SECONDS = 30;

  private final Connection connection;
  private final BlockingQueue<Optional<WatchResponse>> arrived = new LinkedBlockingQueue<>();
  private final CompletableFuture<ApplyError> ending = new CompletableFuture<>();
  private final ClientCall<WatchRequest, WatchResponse> call;
  private boolean synced;

  WatchStream(Connection connection, WatchRequest request) {
    this.connection = connection;
    ending.thenRun(() -> arrived.add(Optional.empty()));
    call = connection.open(ApplyServiceGrpc.getWatchMethod(), request, ending, new ClientCall.Listener<>() {
      @Override
      public void onMessage(WatchResponse event) {
        arrived.add(Optional.of(event));
      }

      @Override
      public void onClose(Status status, Metadata trailers) {
        ending.complete(connection.failure(status, trailers));
      }
    });
  }

  /** Waits for an event. Null once the stream has ended. */
  WatchResponse next() throws InterruptedException {
    call.request(1);
    Optional<WatchResponse> event = synced ? arrived.poll(SILENCE_SECONDS, TimeUnit.SECONDS) : arrived.take();
    if (event == null) {
      end("it has been silent for " + SILENCE_SECONDS + " seconds");
      return null;
    }
    synced |= event.filter(WatchResponse::hasSynced).isPresent();
    return event.orElse(null);
  }

  /** Why {@link #next} gave null. */
  ApplyError failure() {
    return ending.join();
  }

  /** Cancels the call, from any thread. */
  @Override
  public void close() {
    end("the watch was closed");
  }

  private void end(String reason) {
    ending.complete(connection.failure(Status.CANCELLED.withDescription(reason), null));
  }
}
