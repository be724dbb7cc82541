package io.applyd;

import java.util.Map;
import java.util.Objects;

/**
 * A status condition. {@link ApplydClient#applyStatus} adds its observedGeneration and lastTransitionTime.
 *
 * @param type such as "Ready"
 * @param status "True", "False" or "Unknown"
 * @param reason one word in CamelCase
 * @param message for people; it may be empty
 */
public record Condition(String type, String status, String reason, String message) {
  /** Refuses nulls. */
  public Condition {
    Objects.requireNonNull(type, "type");
    Objects.requireNonNull(status, "status");
    Objects.requireNonNull(reason, "reason");
    Objects.requireNonNull(message, "message");
  }

  /** The condition as it stands in an object. */
  public Map<String, Object> toManifest() {
    return Map.of("type", type, "status", status, "reason", reason, "message", message);
  }
}
