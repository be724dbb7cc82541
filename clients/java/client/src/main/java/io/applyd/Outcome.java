package io.applyd;

import io.applyd.v1.ApplyError;
import io.applyd.v1.ApplyResponse;
import io.applyd.v1.Conflict;
import io.applyd.v1.Diff;
import io.applyd.v1.Drift;
import io.applyd.v1.ErrorKind;
import io.applyd.v1.ObjectRef;
import io.applyd.v1.ObjectResult;
import io.applyd.v1.Progress;
import io.applyd.v1.Readiness;
import io.applyd.v1.Summary;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** All that an apply or a delete did. Only {@link #objectAs} and {@link #objectsAs} give out secret values. */
public final class Outcome {
  /** The pause to suggest when applyd could not send one of its own. */
  private static final Duration DEFAULT_RETRY_AFTER = Duration.ofSeconds(5);

  private final List<ApplyResponse> events;
  private final Summary summary;
  private final List<ObjectResult> withObjects;
  private final Codec codec;

  Outcome(List<ApplyResponse> events, Summary summary, List<ObjectResult> withObjects, Codec codec) {
    this.events = List.copyOf(events);
    this.summary = summary;
    this.withObjects = List.copyOf(withObjects);
    this.codec = codec;
  }

  static Outcome refused(ApplyError error) {
    return new Outcome(List.of(), summaryOf(error), List.of(), new Codec(null));
  }

  /** Stands in for a Summary that never came. */
  static Summary summaryOf(ApplyError error) {
    Summary.Builder summary = Summary.newBuilder().setError(error).setNotReadyReason(error.getMessage());
    if (error.hasRetryAfter()) {
      summary.setRetryAfter(error.getRetryAfter());
    } else if (error.getRetryable()) {
      summary.setRetryAfter(Durations.toProto(DEFAULT_RETRY_AFTER));
    }
    return summary.build();
  }

  /** How each object ended, in the order that they did. */
  public List<ObjectResult> results() {
    return select(ApplyResponse::hasResult, ApplyResponse::getResult);
  }

  /** What changed in each object, with secret values masked. */
  public List<Diff> diffs() {
    return select(ApplyResponse::hasDiff, ApplyResponse::getDiff);
  }

  /** The fields that other managers own with other values, and what became of each. */
  public List<Conflict> conflicts() {
    return select(ApplyResponse::hasConflict, ApplyResponse::getConflict);
  }

  /** The fields that others have added. It needs {@link ApplyOptions#reportDrift}. */
  public List<Drift> drift() {
    return select(ApplyResponse::hasDrift, ApplyResponse::getDrift);
  }

  /** The call's end. If it was refused or cut, this holds the error and no counts. */
  public Summary summary() {
    return summary;
  }

  /** Whether nothing failed and every object is ready; after a delete, whether every object is gone. */
  public boolean ready() {
    return summary.getReady();
  }

  /** When to call again: after a retryable error, and while an object is still in progress. */
  public Optional<Duration> retryAfter() {
    return summary.hasRetryAfter() ? Optional.of(Durations.fromProto(summary.getRetryAfter())) : Optional.empty();
  }

  /** One Ready condition. Its reason is "Ready", "Progressing", or the error's kind, such as "NotOwned". */
  public List<Condition> conditions() {
    if (ready()) {
      return List.of(new Condition("Ready", "True", "Ready", ""));
    }
    String reason = summary.hasError() ? camelCase(summary.getError().getKind()) : "Progressing";
    return List.of(new Condition("Ready", "False", reason, summary.getNotReadyReason()));
  }

  /** The final readiness of each object that has one, by the reference in its result. */
  public Map<ObjectRef, Readiness> readiness() {
    Map<List<String>, Readiness> afterWait = select(ApplyResponse::hasProgress, ApplyResponse::getProgress).stream()
        .collect(Collectors.toMap(event -> identity(event.getObject()), Progress::getReadiness, (old, last) -> last));
    Map<ObjectRef, Readiness> readiness = new LinkedHashMap<>();
    for (ObjectResult result : results()) {
      Readiness last = afterWait.get(identity(result.getObject()));
      if (last != null || result.hasReadiness()) {
        readiness.put(result.getObject(), last == null ? result.getReadiness() : last);
      }
    }
    return Collections.unmodifiableMap(readiness);
  }

  /**
   * A live object, as a model, a Map or a String of JSON. It needs {@link ApplyOptions#returnObjects}.
   *
   * @throws IllegalArgumentException unless exactly one object of this kind and name came back
   */
  public <T> T objectAs(String kind, String name, Class<T> type) {
    List<ObjectResult> found = ofKind(kind).filter(result -> result.getObject().getName().equals(name)).toList();
    if (found.size() != 1) {
      throw new IllegalArgumentException(found.size() + " objects came back for " + kind + " " + name + ": "
          + (found.isEmpty() ? "is returnObjects(true) set?" : "choose among objectsAs(kind, type)"));
    }
    return codec.read(found.get(0).getObjectJson(), type);
  }

  /** The live objects of a kind. It needs {@link ApplyOptions#returnObjects}. */
  public <T> List<T> objectsAs(String kind, Class<T> type) {
    return ofKind(kind).map(result -> codec.read(result.getObjectJson(), type)).toList();
  }

  @Override
  public String toString() {
    Map<String, Long> counts = results().stream().collect(Collectors.groupingBy(
        result -> result.getAction().name().replace("RESULT_ACTION_", ""), LinkedHashMap::new, Collectors.counting()));
    return "Outcome[" + counts + ", " + conditions().get(0).reason() + "]";
  }

  private <T> List<T> select(Predicate<ApplyResponse> has, Function<ApplyResponse, T> get) {
    return events.stream().filter(has).map(get).toList();
  }

  private Stream<ObjectResult> ofKind(String kind) {
    return withObjects.stream().filter(result -> result.getObject().getKind().equals(kind));
  }

  private static List<String> identity(ObjectRef object) {
    return List.of(object.getApiVersion(), object.getKind(), object.getNamespace(), object.getName());
  }

  private static String camelCase(ErrorKind kind) {
    if (kind == ErrorKind.UNRECOGNIZED) {
      return "Failed";
    }
    return Stream.of(kind.name().replace("ERROR_KIND_", "").split("_"))
        .map(word -> word.charAt(0) + word.substring(1).toLowerCase(Locale.ROOT))
        .collect(Collectors.joining());
  }
}
