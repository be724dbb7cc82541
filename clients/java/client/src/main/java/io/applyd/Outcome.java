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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** All that an apply or a delete did. Only {@link #objectAs} gives out secret values. */
public final class Outcome {
  /** The pause to suggest when applyd could not send one of its own. */
  private static final Duration DEFAULT_RETRY_AFTER = Duration.ofSeconds(5);

  private final List<ApplyResponse> events;
  private final Map<ObjectResult, String> liveObjects;
  private final Map<List<String>, Readiness> afterWait;
  /** Null if the call succeeded. */
  private final ApplyError error;
  private final Codec codec;

  Outcome(List<ApplyResponse> events, Map<ObjectResult, String> liveObjects, ApplyError error, Codec codec) {
    this.events = List.copyOf(events);
    this.liveObjects = Map.copyOf(liveObjects);
    this.error = error;
    this.codec = codec;
    afterWait = select(ApplyResponse::hasProgress, ApplyResponse::getProgress).stream()
        .collect(Collectors.toMap(event -> identity(event.getObject()), Progress::getReadiness, (old, last) -> last));
  }

  /** Starts an outcome for a stub of {@link Applier}. */
  public static OutcomeBuilder builder() {
    return new OutcomeBuilder();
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

  /** The totals. Empty if the call was refused, or cut before them. */
  public Optional<Summary> summary() {
    return select(ApplyResponse::hasSummary, ApplyResponse::getSummary).stream().findFirst();
  }

  /** Why the call failed. Empty unless the outcome comes from an {@link ApplydException}. */
  public Optional<ApplyError> error() {
    return Optional.ofNullable(error);
  }

  /** Whether nothing failed and every object is ready; after a delete, whether every object is gone. */
  public boolean ready() {
    return error == null && summary().filter(Summary::getReady).isPresent();
  }

  /** One line on why {@link #ready} is false. */
  public String notReadyReason() {
    return summary().map(Summary::getNotReadyReason).filter(reason -> !reason.isEmpty())
        .orElse(error == null ? "" : error.getMessage());
  }

  /** When to call again: after a retryable error, and while an object is still in progress and not watched. */
  public Optional<Duration> retryAfter() {
    return summary().filter(Summary::hasRetryAfter).map(summary -> Durations.fromProto(summary.getRetryAfter()))
        .or(() -> error().filter(ApplyError::getRetryable).map(Outcome::pauseAfter));
  }

  /** Whether a {@link Watch} follows every object of this apply, so that drift and readiness need no polling. */
  public boolean watched() {
    return summary().filter(Summary::getWatched).isPresent();
  }

  /** One Ready condition. Its reason is "Ready", "Progressing", "Failed", or the error's kind, such as "NotOwned". */
  public List<Condition> conditions() {
    Summary summary = summary().orElse(Summary.getDefaultInstance());
    // A call that broke after a good summary has failed, whatever that says.
    if (summary.hasCondition() && (summary.hasError() || error == null)) {
      var sent = summary.getCondition();
      return List.of(new Condition(sent.getType(), sent.getStatus(), sent.getReason(), sent.getMessage()));
    }

    // applyd sent none: the call was refused or cut, or the sidecar is older.
    if (ready()) {
      return List.of(new Condition("Ready", "True", "Ready", ""));
    }
    String reason = error == null ? "Progressing" : camelCase(error.getKind());
    return List.of(new Condition("Ready", "False", reason, notReadyReason()));
  }

  /**
   * The result for one object.
   *
   * @throws IllegalArgumentException unless exactly one matches
   */
  public ObjectResult result(String kind, String name) {
    return result(kind, name, null);
  }

  /** The same, with a namespace to tell two apart. Null matches any. */
  public ObjectResult result(String kind, String name, String namespace) {
    List<ObjectResult> found = results().stream()
        .filter(result -> result.getObject().getKind().equals(kind) && result.getObject().getName().equals(name))
        .filter(result -> namespace == null || result.getObject().getNamespace().equals(namespace))
        .toList();
    if (found.size() != 1) {
      throw new IllegalArgumentException("the outcome has " + found.size() + " results for " + kind + " " + name);
    }
    return found.get(0);
  }

  /** An object's readiness at the end of the call, after any wait. Empty if none was reported. */
  public Optional<Readiness> readinessOf(ObjectResult result) {
    return Optional.ofNullable(
        afterWait.getOrDefault(identity(result.getObject()), result.hasReadiness() ? result.getReadiness() : null));
  }

  /**
   * The live object of one of these results, as a model, a Map or a String of JSON.
   *
   * @throws IllegalStateException without {@link ApplyOptions#returnObjects}, or if the object does not exist
   */
  public <T> T objectAs(ObjectResult result, Class<T> type) {
    String json = liveObjects.get(result);
    if (json == null) {
      throw new IllegalStateException("the result for " + result.getObject().getKind() + " "
          + result.getObject().getName() + " holds no object: it needs returnObjects(true), and an object that exists");
    }
    return codec.read(json, type);
  }

  /** The live object of {@link #result(String, String)}. */
  public <T> T objectAs(String kind, String name, Class<T> type) {
    return objectAs(result(kind, name), type);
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

  private static Duration pauseAfter(ApplyError error) {
    return error.hasRetryAfter() ? Durations.fromProto(error.getRetryAfter()) : DEFAULT_RETRY_AFTER;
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
