package io.applyd;

import io.applyd.v1.ApplyError;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** The pauses between the streams of one watch. */
final class Backoff {
  private static final long FIRST_MILLIS = 100;
  private static final long LONGEST_MILLIS = 5000;

  private long millis = FIRST_MILLIS;

  /** The pause after a stream that lasted this long. */
  Duration after(Duration lasted, ApplyError failure) {
    // Having synced is not enough: each new stream reconciles every owner, so one that keeps breaking must slow down.
    if (lasted.toMillis() > LONGEST_MILLIS) {
      millis = FIRST_MILLIS;
    }
    long jittered = ThreadLocalRandom.current().nextLong(millis / 2, millis);
    millis = Math.min(2 * millis, LONGEST_MILLIS);
    return Durations.fromProto(failure.getRetryAfter()).plusMillis(jittered);
  }
}
