package io.applyd.josdk;

import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.Condition;
import io.applyd.ExtractOptions;
import io.applyd.Outcome;
import io.applyd.StatusOptions;
import io.applyd.v1.ApplyError;
import io.applyd.v1.ErrorKind;
import io.applyd.v1.OwnerEvent;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes an owner's status. A failure is logged, so that it hides no earlier one, and its outcome returned. */
record StatusWriter(ApplydClient applyd, SetOptions options) {
  /** A condition's message may have 32 KiB, and an Event's less. */
  private static final int LONGEST_MESSAGE = 1000;
  private static final Logger LOG = LoggerFactory.getLogger(StatusWriter.class);

  Optional<Outcome> write(HasMetadata owner, Outcome applied, Object fields) {
    return attempt(owner, () -> {
      try {
        applyd.applyStatus(owner, applied.conditions(), fields, options.forStatus());
      } catch (ApplydException failure) {
        // Fields that the schema refuses must not leave an old Ready standing.
        if (failure.kind() == ErrorKind.ERROR_KIND_INVALID) {
          writeError(owner, applied.error().map(ApplyError::getMessage).orElse(failure.getMessage()));
        }
        throw failure;
      }
    });
  }

  /** Keeps the other fields. So it migrates from nobody, whose fields it would leave out. */
  Optional<Outcome> writeConditions(HasMetadata owner, List<Condition> conditions, OwnerEvent... events) {
    return attempt(owner, () -> {
      Map<?, ?> ours = applyd.extract(owner, new ExtractOptions().subresource("status")).objectAs(Map.class);
      Object fields = Objects.requireNonNullElse(ours.get("status"), Map.of());
      applyd.applyStatus(owner, conditions, fields, new StatusOptions().force(true).events(events));
    });
  }

  Optional<Outcome> writeException(HasMetadata owner, Exception exception) {
    // An exception's text may hold a secret, and more people can read a status than a log.
    return writeError(owner, "the operator threw " + exception.getClass().getName() + "; its log says where");
  }

  private Optional<Outcome> writeError(HasMetadata owner, String text) {
    String message = text.substring(0, Math.min(text.length(), LONGEST_MESSAGE));
    Condition failed = new Condition("Ready", "False", "ReconcileError", message);
    OwnerEvent event = OwnerEvent.newBuilder().setReason(failed.reason()).setMessage(message).setWarning(true).build();
    return writeConditions(owner, List.of(failed), event);
  }

  private Optional<Outcome> attempt(HasMetadata owner, Runnable write) {
    if (!options.writesStatus()) {
      return Optional.empty();
    }

    try {
      write.run();
      return Optional.empty();
    } catch (ApplydException failure) {
      boolean vanished =
          failure.kind() == ErrorKind.ERROR_KIND_NOT_FOUND || failure.kind() == ErrorKind.ERROR_KIND_STALE;
      if (!vanished) {
        LOG.warn("{}: cannot write its status: {}", ManagedSet.describe(owner), failure.getMessage());
      }
      return Optional.of(failure.outcome());
    }
  }
}
