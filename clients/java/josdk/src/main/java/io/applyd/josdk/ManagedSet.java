package io.applyd.josdk;

import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.FinalizeOptions;
import io.applyd.Outcome;
import io.applyd.v1.FieldChange;
import io.applyd.v1.ObjectResult;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.config.ControllerConfiguration;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The calls to applyd for an owner's set. It keeps no state, and leaves the timing to its caller. */
final class ManagedSet {
  /**
   * How one reconcile or clean-up went.
   *
   * @param outcome empty if the user's function threw, or a clean-up is done
   * @param failed also true if only the status could not be written
   * @param again when to try again without a trigger
   */
  record Attempt(Optional<Outcome> outcome, Optional<Exception> failure, boolean failed, Optional<Duration> again) {}

  private static final Logger LOG = LoggerFactory.getLogger(ManagedSet.class);

  private final ApplydClient applyd;
  private final SetOptions options;
  private final ControllerConfiguration<?> controller;
  private final StatusWriter status;

  ManagedSet(ApplydClient applyd, SetOptions options, ControllerConfiguration<?> controller) {
    this.applyd = applyd;
    this.options = options;
    this.controller = controller;
    status = new StatusWriter(applyd, options);
  }

  static String describe(HasMetadata owner) {
    String namespace = owner.getMetadata().getNamespace();
    return owner.getKind() + " " + (namespace == null ? "" : namespace + "/") + owner.getMetadata().getName();
  }

  /** The count is of the owner's last attempts that have failed in a row. */
  Attempt reconcile(HasMetadata owner, Callable<Desired> function, int earlierFailures) {
    try {
      return apply(owner, Objects.requireNonNull(function.call(), "desired() returned null"), earlierFailures);
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      throw new CancellationException("the operator is stopping");
    } catch (Exception exception) {
      if (Thread.currentThread().isInterrupted()) {
        throw new CancellationException("the operator is stopping");
      }
      logException(owner, exception);
      Optional<Duration> again = Pauses.shorter(Optional.of(Pauses.backoff(earlierFailures)),
          status.writeException(owner, exception).map(refused -> Pauses.afterCall(refused, earlierFailures)));
      return new Attempt(Optional.empty(), Optional.of(exception), true, again);
    }
  }

  boolean needsCleanUp(HasMetadata owner) {
    return owner.isMarkedForDeletion() && owner.hasFinalizer(options.finalizerOf(controller)) && !options.isDryRun();
  }

  /** It is to be called again until the finalizer is off. */
  Attempt cleanUp(HasMetadata owner, int earlierFailures) {
    try {
      for (FinalizeOptions call : options.forFinalize(controller)) {
        Outcome outcome = applyd.finalize(owner, call);
        if (!outcome.ready()) {
          return new Attempt(Optional.of(outcome), Optional.empty(), false, Optional.of(Pauses.afterCall(outcome, 0)));
        }
      }
      return new Attempt(Optional.empty(), Optional.empty(), false, Optional.empty());
    } catch (ApplydException failure) {
      LOG.warn("{}: cannot clean up: {}", describe(owner), failure.getMessage());
      status.writeConditions(owner, failure.outcome().conditions());
      Duration again = Pauses.afterCall(failure.outcome(), earlierFailures);
      return new Attempt(Optional.of(failure.outcome()), Optional.of(failure), true, Optional.of(again));
    }
  }

  private Attempt apply(HasMetadata owner, Desired desired, int earlierFailures) {
    Outcome outcome;
    Optional<Exception> failure = Optional.empty();
    try {
      outcome = applyd.apply(desired.objects(), desired.addOptionsTo(options.forApply(owner, controller)));
    } catch (ApplydException refusal) {
      LOG.warn("{}: {}", describe(owner), refusal.getMessage());
      outcome = refusal.outcome();
      failure = Optional.of(refusal);
    }

    if (options.isDryRun()) {
      logDryRun(owner, outcome);
    }
    Optional<Duration> statusRetry =
        status.write(owner, outcome, desired.statusFields()).map(refused -> Pauses.afterCall(refused, earlierFailures));
    Optional<Duration> again = Pauses.shorter(Pauses.afterApply(outcome, earlierFailures), statusRetry);
    return new Attempt(Optional.of(outcome), failure, failure.isPresent() || statusRetry.isPresent(), again);
  }

  /** An exception's text may hold a secret, as when a parser quotes its input. */
  private static void logException(HasMetadata owner, Exception exception) {
    String frames =
        Arrays.stream(exception.getStackTrace()).map(frame -> "\n\tat " + frame).collect(Collectors.joining());
    LOG.error("{}: its reconcile threw {}, whose text the level DEBUG shows{}",
        describe(owner), exception.getClass().getName(), frames);
    LOG.debug("{}: its reconcile threw", describe(owner), exception);
  }

  private static void logDryRun(HasMetadata owner, Outcome outcome) {
    for (ObjectResult result : outcome.results()) {
      String kind = result.getObject().getKind();
      String name = result.getObject().getName();
      List<String> paths = outcome.diffs().stream()
          .filter(diff -> diff.getObject().getKind().equals(kind) && diff.getObject().getName().equals(name))
          .flatMap(diff -> diff.getChangesList().stream().map(FieldChange::getPath))
          .toList();
      String action = result.getAction().name().replace("RESULT_ACTION_", "");
      LOG.info("{}, dry run: {} {} would be {} {}", describe(owner), kind, name, action, paths);
    }
  }
}
