package io.applyd;

import java.time.Duration;

/** Converts between Java's durations and protobuf's. */
final class Durations {
  private Durations() {}

  static com.google.protobuf.Duration toProto(Duration duration) {
    if (duration.isNegative()) {
      throw new IllegalArgumentException("a wait cannot be negative: " + duration);
    }
    return com.google.protobuf.Duration.newBuilder()
        .setSeconds(duration.getSeconds())
        .setNanos(duration.getNano())
        .build();
  }

  static Duration fromProto(com.google.protobuf.Duration duration) {
    return Duration.ofSeconds(duration.getSeconds(), duration.getNanos());
  }
}
