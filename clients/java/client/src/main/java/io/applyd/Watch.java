package io.applyd;

import io.applyd.v1.ApplyError;
import io.applyd.v1.ErrorKind;
import io.applyd.v1.Health;
import io.applyd.v1.WatchRequest;
import io.applyd.v1.WatchResponse;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Tells a {@link WatchListener} when a set needs another apply. Get one from {@link ApplydClient#watch}.
 *
 * <p>It has no deadline, and reconnects by itself. Each new stream triggers every set, so a gap loses nothing. It ends
 * when it or its client is closed, when the listener throws, or with a failure that no retry can mend.
 */
public final class Watch implements AutoCloseable {
  private final Connection connection;
  private final Codec codec;
  private final WatchRequest request;
  private final WatchListener listener;
  private final CompletableFuture<Void> synced = new CompletableFuture<>();
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final CountDownLatch closed = new CountDownLatch(1);
  /** Guarded by {@link #closed}, so that none opens after a close. */
  private WatchStream stream;
  private volatile ApplyError lastFailure;
  private volatile boolean healthy;

  private Watch(Connection connection, Codec codec, WatchRequest request, WatchListener listener) {
    this.connection = connection;
    this.codec = codec;
    this.request = request;
    this.listener = listener;
  }

  static Watch start(Connection connection, Codec codec, WatchRequest request, WatchListener listener) {
    Watch watch = new Watch(connection, codec, request, listener);
    connection.onClose(watch::close, watch.ended);
    Threads.start("applyd-watch", watch::run);
    return watch;
  }

  /**
   * Waits until the listener has had the first Synced, and so every member before it.
   *
   * @throws ApplydException for the failure that ended the watch; or as TIMEOUT, and the watch then goes on
   * @throws CancellationException if the watch is closed first, or the thread is interrupted
   */
  public void awaitSynced(Duration timeout) {
    CompletableFuture<Boolean> inTime = synced.thenApply(nothing -> true)
        .completeOnTimeout(false, TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
    try {
      if (!Blocking.await(inTime)) {
        throw new ApplydException(notSynced());
      }
    } catch (IllegalStateException wrapper) {
      throw wrapper.getCause() instanceof CancellationException cancelled ? cancelled : wrapper;
    }
  }

  /** What {@link #awaitSynced} waits for, as a future. Cancelling it leaves the watch alone. */
  public CompletableFuture<Void> synced() {
    return synced.copy();
  }

  /** Completes when the watch is closed, or fails with what ended it. Cancelling it leaves the watch alone. */
  public CompletableFuture<Void> ended() {
    return ended.copy();
  }

  /** For a probe: whether the stream is up and has synced, and applyd's latest Health is good. */
  public boolean healthy() {
    return healthy && !isClosed();
  }

  /** Cancels the call, from any thread. It does not wait for a listener that is running. */
  @Override
  public void close() {
    end(null);
  }

  private void run() {
    Backoff backoff = new Backoff();
    try {
      for (WatchStream next = open(); next != null; next = open()) {
        long start = System.nanoTime();
        relay(next);
        lastFailure = next.failure();
        if (!lastFailure.getRetryable()) {
          throw new ApplydException(lastFailure);
        }
        Duration pause = backoff.after(Duration.ofNanos(System.nanoTime() - start), lastFailure);
        if (closed.await(pause.toMillis(), TimeUnit.MILLISECONDS)) {
          return;
        }
      }
    } catch (InterruptedException | RuntimeException | Error failure) {
      end(failure);
    }
  }

  /** Null once the watch is closed. */
  private WatchStream open() {
    // The caller reconciles every owner only once, so after that only a RESYNC covers a gap.
    WatchRequest next = synced.isDone() ? request.toBuilder().clearSkipInitialResync().build() : request;
    synchronized (closed) {
      stream = isClosed() ? null : new WatchStream(connection, next);
      return stream;
    }
  }

  private void relay(WatchStream events) throws InterruptedException {
    boolean heard = false;
    for (WatchResponse event = events.next(); event != null && !isClosed(); event = events.next()) {
      heard |= deliver(event);
    }

    healthy = false;
    // Attempts that fail during the same outage are not news.
    if (heard && !isClosed()) {
      listener.onHealth(Health.getDefaultInstance());
    }
  }

  /** False for an event that only a newer server knows. */
  private boolean deliver(WatchResponse event) {
    switch (event.getEventCase()) {
      case SYNCED -> {
        healthy = true;
        listener.onSynced();
        synced.complete(null);
      }
      case HEALTH -> {
        healthy = event.getHealth().getHealthy();
        listener.onHealth(event.getHealth());
      }
      case TRIGGER -> listener.onTrigger(event.getTrigger());
      case MEMBER -> listener.onMember(new MemberEvent(event.getMember(), codec));
      default -> {
        return false;
      }
    }
    return true;
  }

  /** The failure is null for a close. */
  private void end(Throwable failure) {
    synchronized (closed) {
      if (isClosed()) {
        return;
      }
      closed.countDown();
      if (stream != null) {
        stream.close();
      }
    }

    if (failure == null) {
      synced.completeExceptionally(new CancellationException("the watch was closed before it had synced"));
      ended.complete(null);
    } else {
      synced.completeExceptionally(failure);
      ended.completeExceptionally(failure);
    }
  }

  private boolean isClosed() {
    return closed.getCount() == 0;
  }

  private ApplyError notSynced() {
    String cause = lastFailure == null ? "" : ": " + lastFailure.getMessage();
    return ApplyError.newBuilder()
        .setKind(ErrorKind.ERROR_KIND_TIMEOUT)
        .setRetryable(true)
        .setMessage("the watch of applyd at " + connection.endpoint() + " has not synced in time" + cause)
        .build();
  }
}
