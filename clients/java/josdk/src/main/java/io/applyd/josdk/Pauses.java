package io.applyd.josdk;

import io.applyd.Outcome;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;

/** How long to wait for the next attempt. Empty leaves it to the next trigger. */
final class Pauses {
  private static final Duration FIRST = Duration.ofSeconds(5);
  private static final Duration LONGEST = Duration.ofMinutes(5);

  private Pauses() {}

  static Optional<Duration> afterApply(Outcome outcome, int earlierFailures) {
    if (outcome.error().isPresent()) {
      return Optional.of(afterCall(outcome, earlierFailures));
    }
    return outcome.watched() ? outcome.retryAfter() : Optional.of(outcome.retryAfter().orElse(LONGEST));
  }

  /** For a call that has to be made again. */
  static Duration afterCall(Outcome outcome, int earlierFailures) {
    return outcome.retryAfter().orElse(backoff(earlierFailures));
  }

  /** Even what no retry mends can end without a trigger, as when a right is granted or a foreign object goes. */
  static Duration backoff(int earlierFailures) {
    Duration doubled = FIRST.multipliedBy(1L << Math.min(earlierFailures, Integer.SIZE));
    return doubled.compareTo(LONGEST) < 0 ? doubled : LONGEST;
  }

  static Optional<Duration> shorter(Optional<Duration> one, Optional<Duration> other) {
    return Stream.concat(one.stream(), other.stream()).min(Duration::compareTo);
  }
}
