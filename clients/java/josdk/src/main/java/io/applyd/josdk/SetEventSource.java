package io.applyd.josdk;

import io.applyd.ApplydClient;
import io.applyd.josdk.ManagedSet.Attempt;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.ResourceCache;
import io.javaoperatorsdk.operator.processing.event.Event;
import io.javaoperatorsdk.operator.processing.event.EventProcessor;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.ResourceEventAware;
import io.javaoperatorsdk.operator.processing.event.source.filter.GenericFilter;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Also times retries and clean-ups. The SDK can do neither for us: a dependent resource cannot reschedule, and a
 * workflow hears of a deletion only under a finalizer that the SDK puts on every resource.
 */
final class SetEventSource<P extends HasMetadata> extends ApplydEventSource<P> implements ResourceEventAware<P> {
  private static final int CLEAN_UP_THREADS = 4;
  private static final Duration PAUSE_FOR_TURN = Duration.ofSeconds(1);

  private final ManagedSet set;
  private final ResourceCache<P> owners;
  private final GenericFilter<? super P> ownerFilter;
  // All by the owner's uid.
  private final Timers retries = new Timers(1);
  private final Timers cleanUps = new Timers(CLEAN_UP_THREADS);
  private final Map<String, Integer> failures = new ConcurrentHashMap<>();
  /** An apply beside a clean-up could bring back what that has removed. */
  private final Set<String> busy = ConcurrentHashMap.newKeySet();

  SetEventSource(ApplydClient applyd, SetOptions options, EventSourceContext<P> context) {
    super(applyd, context, options.isDryRun(), PAUSE_AFTER_END);
    if (options.takesOver()) {
      TakeOvers.claim(context.getControllerConfiguration());
    }
    liveObjects(options.wantsLiveObjects());
    set = new ManagedSet(applyd, options, context.getControllerConfiguration());
    owners = context.getPrimaryCache();
    ownerFilter = context.getControllerConfiguration().getInformerConfig().getGenericFilter();
  }

  static <P extends HasMetadata> SetEventSource<P> of(Context<P> context) {
    return (SetEventSource<P>) context.eventSourceRetriever().getEventSourceFor(LiveObjects.class, NAME);
  }

  /** Empty if the owner is going or gone. */
  Optional<Attempt> reconcile(P owner, Callable<Desired> function) {
    String uid = uidOf(owner);
    if (!busy.add(uid)) {
      return Optional.empty();
    }

    try {
      if (latest(owner).filter(cached -> !cached.isMarkedForDeletion()).isEmpty()) {
        return Optional.empty();
      }
      Attempt attempt = set.reconcile(owner, function, failures.getOrDefault(uid, 0));
      remember(owner, attempt);
      return Optional.of(attempt);
    } finally {
      busy.remove(uid);
    }
  }

  @Override
  public synchronized void start() {
    if (isRunning()) {
      return;
    }
    super.start();
    retries.start();
    cleanUps.start();
    owners.list().forEach(this::onResourceCreated);
  }

  @Override
  public synchronized void stop() {
    retries.stop();
    cleanUps.stop();
    super.stop();
  }

  @Override
  public void onResourceCreated(P owner) {
    if (set.needsCleanUp(owner) && (ownerFilter == null || ownerFilter.accept(owner))) {
      cleanUpAfter(owner, Duration.ZERO);
    }
  }

  @Override
  public void onResourceUpdated(P owner, P before) {
    if (!uidOf(owner).equals(uidOf(before))) {
      onResourceDeleted(before);
      onResourceCreated(owner);
    } else if (!set.needsCleanUp(before)) {
      onResourceCreated(owner);
    }
  }

  @Override
  public void onResourceDeleted(P owner) {
    retries.cancel(uidOf(owner));
    cleanUps.cancel(uidOf(owner));
    failures.remove(uidOf(owner));
  }

  private void count(String uid, Attempt attempt) {
    if (attempt.failed()) {
      failures.merge(uid, 1, Integer::sum);
    } else {
      failures.remove(uid);
    }
  }

  private void remember(P owner, Attempt attempt) {
    String uid = uidOf(owner);
    count(uid, attempt);
    retries.cancel(uid);
    attempt.again().ifPresent(pause -> retries.set(uid, pause, () -> retry(owner)));
  }

  private void retry(P owner) {
    if (latest(owner).isPresent()) {
      getEventHandler().handleEvent(new Event(ResourceID.fromResource(owner)));
    } else {
      onResourceDeleted(owner);
    }
  }

  private void cleanUpAfter(P owner, Duration pause) {
    cleanUps.set(uidOf(owner), pause, () -> latest(owner).filter(set::needsCleanUp).ifPresentOrElse(
        cached -> cleanUp(cached).ifPresent(again -> cleanUpAfter(cached, again)),
        () -> onResourceDeleted(owner)));
  }

  private Optional<Duration> cleanUp(P owner) {
    // The SDK starts event sources on standby replicas too, but not its processor.
    boolean standby = getEventHandler() instanceof EventProcessor<?> processor && !processor.isRunning();
    if (standby || !busy.add(uidOf(owner))) {
      return Optional.of(PAUSE_FOR_TURN);
    }

    try {
      Attempt attempt = set.cleanUp(owner, failures.getOrDefault(uidOf(owner), 0));
      count(uidOf(owner), attempt);
      return attempt.again();
    } finally {
      busy.remove(uidOf(owner));
    }
  }

  private Optional<P> latest(P owner) {
    return owners.get(ResourceID.fromResource(owner)).filter(cached -> uidOf(cached).equals(uidOf(owner)));
  }

  private static String uidOf(HasMetadata owner) {
    return owner.getMetadata().getUid();
  }
}
