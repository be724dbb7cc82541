package io.applyd.josdk;

import io.applyd.ApplydClient;
import io.applyd.MemberEvent;
import io.applyd.Watch;
import io.applyd.WatchListener;
import io.applyd.WatchOptions;
import io.applyd.v1.Health;
import io.applyd.v1.ObjectRef;
import io.applyd.v1.Trigger;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.config.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.config.NamespaceChangeable;
import io.javaoperatorsdk.operator.api.reconciler.Constants;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.health.Status;
import io.javaoperatorsdk.operator.processing.event.Event;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import java.time.Duration;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reconciles a custom resource whenever something that was applied for it with prune drifts, goes or changes its
 * readiness. It takes the place of an informer for each kind of child, in a reconciler that calls applyd itself.
 *
 * @param <P> the custom resource
 */
public sealed class ApplydEventSource<P extends HasMetadata> extends AbstractEventSource<LiveObjects, P>
    implements NamespaceChangeable permits SetEventSource {
  /** The SDK refuses a second source of this name, which keeps two sets of one owner from pruning each other. */
  static final String NAME = "applyd";
  static final Duration PAUSE_AFTER_END = Duration.ofSeconds(30);
  private static final Logger LOG = LoggerFactory.getLogger(ApplydEventSource.class);

  private final ApplydClient applyd;
  private final ControllerConfiguration<P> controller;
  private final boolean observeOnly;
  private final Duration pauseAfterEnd;
  private final Timers reopening = new Timers(1);
  private Set<String> namespaces;
  private boolean liveObjects;
  private volatile Listener current;
  private volatile Watch watch;

  /** Covers the sets of the client's field manager, in the controller's namespaces. */
  public ApplydEventSource(ApplydClient applyd, EventSourceContext<P> context) {
    this(applyd, context, false, PAUSE_AFTER_END);
  }

  ApplydEventSource(ApplydClient applyd, EventSourceContext<P> context, boolean observeOnly, Duration pauseAfterEnd) {
    super(LiveObjects.class, NAME);
    this.applyd = applyd;
    this.observeOnly = observeOnly;
    this.pauseAfterEnd = pauseAfterEnd;
    controller = context.getControllerConfiguration();
    namespaces = controller.getEffectiveNamespaces();
  }

  /** Before the start: keeps the objects in memory, for {@code context.getSecondaryResource(LiveObjects.class)}. */
  public final ApplydEventSource<P> liveObjects(boolean liveObjects) {
    this.liveObjects = liveObjects;
    return this;
  }

  @Override
  public synchronized void start() {
    if (!isRunning()) {
      reopening.start();
      // The SDK reconciles every resource once its sources have started.
      openAndSync(true);
      super.start();
    }
  }

  @Override
  public synchronized void stop() {
    super.stop();
    reopening.stop();
    if (watch != null) {
      watch.close();
    }
  }

  /** The new stream begins by triggering every set, so nothing is lost between the two. */
  @Override
  public final synchronized void changeNamespaces(Set<String> namespaces) {
    this.namespaces = Set.copyOf(namespaces);
    if (isRunning()) {
      watch.close();
      openAndSync(false);
    }
  }

  @Override
  public final Status getStatus() {
    return watch != null && watch.healthy() ? Status.HEALTHY : Status.UNHEALTHY;
  }

  @Override
  public final Set<LiveObjects> getSecondaryResources(P primary) {
    if (!liveObjects) {
      throw new IllegalStateException("the live objects are kept only with liveObjects(true)");
    }
    return Set.of(current.members.of(primary.getMetadata().getUid()));
  }

  private void open(boolean skipResync) {
    String kind = HasMetadata.getKind(controller.getResourceClass());
    String group = HasMetadata.getGroup(controller.getResourceClass());
    WatchOptions options = new WatchOptions()
        .ownerKind(group.isEmpty() ? kind : kind + "." + group).members(liveObjects).skipInitialResync(skipResync)
        .observeOnly(observeOnly);
    if (!namespaces.contains(Constants.WATCH_ALL_NAMESPACES)) {
      options.namespaces(namespaces.toArray(String[]::new));
    }

    Watch opened = applyd.watch(options, current);
    watch = opened;
    opened.ended().exceptionally(failure -> {
      LOG.error("applyd's watch of the children of a {} has ended. It is opened again in {} s",
          kind, pauseAfterEnd.toSeconds(), failure);
      reopening.set(NAME, pauseAfterEnd, () -> reopen(opened));
      return null;
    });
  }

  /** The listener stays, so that the live objects are old rather than missing until the new watch has synced. */
  private synchronized void reopen(Watch ended) {
    if (isRunning() && watch == ended) {
      current.members.startOver();
      open(false);
    }
  }

  private void openAndSync(boolean skipResync) {
    current = new Listener();
    open(skipResync);
    try {
      watch.awaitSynced(controller.getConfigurationService().cacheSyncTimeout());
    } catch (RuntimeException failure) {
      // An operator that has failed to start stops none of its sources. A running one needs the watch to keep trying.
      if (!isRunning()) {
        reopening.stop();
        watch.close();
      }
      throw failure;
    }
  }

  /** A closed watch may still deliver an event, so the next gets a new one. */
  private final class Listener implements WatchListener {
    private final MemberCache members = new MemberCache();

    @Override
    public void onTrigger(Trigger trigger) {
      ObjectRef owner = trigger.getOwner();
      String namespace = owner.getNamespace().isEmpty() ? null : owner.getNamespace();
      getEventHandler().handleEvent(new Event(new ResourceID(owner.getName(), namespace)));
    }

    @Override
    public void onMember(MemberEvent member) {
      members.put(member);
    }

    @Override
    public void onSynced() {
      members.synced();
    }

    @Override
    public void onHealth(Health health) {
      boolean streamLost = !health.getHealthy() && health.getKindsCount() == 0;
      if (streamLost) {
        members.startOver();
      }
    }
  }
}
