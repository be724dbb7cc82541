package io.applyd.scenarios;

import static io.applyd.v1.ResultAction.RESULT_ACTION_CREATED;
import static org.assertj.core.api.Assertions.assertThat;

import io.applyd.Applier;
import io.applyd.ApplyOptions;
import io.applyd.ApplydException;
import io.applyd.Condition;
import io.applyd.DeleteOptions;
import io.applyd.FinalizeOptions;
import io.applyd.Outcome;
import io.applyd.StatusOptions;
import io.applyd.v1.ApplyError;
import io.applyd.v1.ApplyResponse;
import io.applyd.v1.Conflict;
import io.applyd.v1.ErrorKind;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** A user's reconcile, tested with no applyd. */
class StubTest {
  private static final ConfigMap SETTINGS =
      new ConfigMapBuilder().withNewMetadata().withName("settings").endMetadata().addToData("key", "a").build();

  private final List<Object> reported = new ArrayList<>();

  @Test
  void outcomeIsReadyUnlessToldOtherwise() {
    Outcome outcome = Outcome.builder().result(SETTINGS, RESULT_ACTION_CREATED).watched(true).build();

    assertThat(reconcile(answering(outcome))).isEmpty();
    assertThat(reported).containsExactly(new Condition("Ready", "True", "Ready", ""));
    assertThat(outcome.objectAs("ConfigMap", "settings", ConfigMap.class)).isEqualTo(SETTINGS);
    assertThat(outcome.summary().orElseThrow().getCreated()).isEqualTo(1);
    assertThat(outcome.watched()).isTrue();
  }

  @Test
  void outcomeInProgressAsksForAnotherCall() {
    Outcome outcome = Outcome.builder().notReady("0 of 2 pods").retryAfter(Duration.ofSeconds(3)).build();

    assertThat(reconcile(answering(outcome))).contains(Duration.ofSeconds(3));
    assertThat(reported).containsExactly(new Condition("Ready", "False", "Progressing", "0 of 2 pods"));
  }

  @Test
  void failureCarriesItsOutcome() {
    Conflict conflict = Conflict.newBuilder().setPath(".data.key").build();
    Outcome outcome = Outcome.builder()
        .event(ApplyResponse.newBuilder().setConflict(conflict).build())
        .error(ApplyError.newBuilder().setKind(ErrorKind.ERROR_KIND_CONFLICT).setMessage("helm has it").build())
        .build();

    assertThat(reconcile(answering(outcome))).isEmpty();
    assertThat(reported).containsExactly(new Condition("Ready", "False", "Conflict", "helm has it"));
    assertThat(outcome.conflicts()).containsExactly(conflict);
  }

  private static Optional<Duration> reconcile(Applier applyd) {
    Outcome outcome;
    try {
      outcome = applyd.apply(List.of(SETTINGS));
    } catch (ApplydException failure) {
      outcome = failure.outcome();
    }
    applyd.applyStatus(SETTINGS, outcome.conditions());
    return outcome.retryAfter();
  }

  private Applier answering(Outcome outcome) {
    return new Applier() {
      @Override
      public Outcome apply(Collection<?> objects, ApplyOptions options) {
        if (outcome.error().isPresent()) {
          throw new ApplydException(outcome);
        }
        return outcome;
      }

      @Override
      public Outcome applyStatus(Object object, Collection<?> conditions, Object status, StatusOptions options) {
        reported.addAll(conditions);
        return Outcome.builder().build();
      }

      @Override
      public Outcome delete(Collection<?> objects, DeleteOptions options) {
        throw new AssertionError("nothing is to be deleted");
      }

      @Override
      public Outcome finalize(Object owner, FinalizeOptions options) {
        throw new AssertionError("nothing is to be finalized");
      }
    };
  }
}
