package io.applyd;

import io.applyd.v1.ApplyError;
import io.applyd.v1.ApplyResponse;
import io.applyd.v1.ObjectResult;
import io.applyd.v1.ResultAction;
import io.applyd.v1.Summary;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Makes an {@link Outcome} with no call, for a stub. Unless it is told otherwise, the outcome is ready. */
public final class OutcomeBuilder {
  private final Codec codec = Codec.byDefault();
  private final List<ApplyResponse> events = new ArrayList<>();
  private final Map<ObjectResult, String> liveObjects = new HashMap<>();
  private final Summary.Builder summary = Summary.newBuilder().setReady(true);

  OutcomeBuilder() {}

  /** Adds a result and counts it. The model, Map or JSON text is also what {@link Outcome#objectAs} gives. */
  public OutcomeBuilder result(Object object, ResultAction action) {
    ObjectResult result = ObjectResult.newBuilder().setObject(codec.reference(object)).setAction(action).build();
    liveObjects.put(result, codec.text(object));
    return event(ApplyResponse.newBuilder().setResult(result).build());
  }

  /** Adds any event but a summary, such as a conflict or a diff. */
  public OutcomeBuilder event(ApplyResponse event) {
    if (event.hasSummary()) {
      throw new IllegalArgumentException("the builder makes the summary itself");
    }
    events.add(event);
    return this;
  }

  /** Says that an object is still in progress. */
  public OutcomeBuilder notReady(String reason) {
    summary.setReady(false).setNotReadyReason(reason);
    return this;
  }

  /** Sets {@link Outcome#retryAfter}. */
  public OutcomeBuilder retryAfter(Duration pause) {
    summary.setRetryAfter(Durations.toProto(pause));
    return this;
  }

  /** Sets {@link Outcome#watched}. */
  public OutcomeBuilder watched(boolean watched) {
    summary.setWatched(watched);
    return this;
  }

  /** Says that the call failed. A stub then throws {@code new ApplydException(outcome)}. */
  public OutcomeBuilder error(ApplyError error) {
    summary.setReady(false).setError(error);
    return this;
  }

  /** Makes the outcome. */
  public Outcome build() {
    Summary.Builder counted = summary.clone()
        .setCreated(count(ResultAction.RESULT_ACTION_CREATED))
        .setConfigured(count(ResultAction.RESULT_ACTION_CONFIGURED))
        .setUnchanged(count(ResultAction.RESULT_ACTION_UNCHANGED))
        .setRecreated(count(ResultAction.RESULT_ACTION_RECREATED))
        .setDeleted(count(ResultAction.RESULT_ACTION_DELETED))
        .setSkipped(count(ResultAction.RESULT_ACTION_SKIPPED))
        .setFailed(count(ResultAction.RESULT_ACTION_FAILED))
        .setWaiting(count(ResultAction.RESULT_ACTION_WAITING));

    List<ApplyResponse> all = new ArrayList<>(events);
    all.add(ApplyResponse.newBuilder().setSummary(counted).build());
    return new Outcome(all, liveObjects, summary.hasError() ? summary.getError() : null, codec);
  }

  private int count(ResultAction action) {
    return (int) events.stream().filter(event -> event.getResult().getAction() == action).count();
  }
}
