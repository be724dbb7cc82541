package io.applyd.josdk;

import static org.assertj.core.api.Assertions.assertThat;

import io.applyd.Outcome;
import io.applyd.v1.ApplyError;
import io.applyd.v1.ErrorKind;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PausesTest {
  private static final Duration ADVISED = Duration.ofSeconds(7);
  private static final ApplyError INVALID = ApplyError.newBuilder().setKind(ErrorKind.ERROR_KIND_INVALID).build();

  @Test
  void onlyAWatchedSuccessWaitsForATrigger() {
    assertThat(Pauses.afterApply(Outcome.builder().watched(true).build(), 0)).isEmpty();
    assertThat(Pauses.afterApply(Outcome.builder().watched(true).notReady("rolling out").build(), 0)).isEmpty();
    assertThat(Pauses.afterApply(Outcome.builder().watched(true).retryAfter(ADVISED).build(), 0)).contains(ADVISED);
    assertThat(Pauses.afterApply(Outcome.builder().build(), 0)).contains(Duration.ofMinutes(5));
    assertThat(Pauses.afterApply(Outcome.builder().watched(true).error(INVALID).build(), 2))
        .contains(Duration.ofSeconds(20));
    assertThat(Pauses.afterApply(Outcome.builder().error(INVALID).retryAfter(ADVISED).build(), 0)).contains(ADVISED);
  }

  @Test
  void failuresSlowDownAndNeverStop() {
    assertThat(Stream.of(0, 1, 5, 6, 64, Integer.MAX_VALUE).map(Pauses::backoff).map(Duration::toSeconds))
        .containsExactly(5L, 10L, 160L, 300L, 300L, 300L);
  }
}
