package com.example.page;

import io.applyd.ApplydClient;
import io.applyd.Watch;
import io.applyd.WatchOptions;
import io.applyd.v1.Trigger;
import io.javaoperatorsdk.operator.processing.event.Event;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import java.time.Duration;
import java.util.Set;

/** Queues a Page for each of applyd's triggers, in place of an informer for each kind of child. */
final class WatchEventSource extends AbstractEventSource<Void, Page> {
  private final ApplydClient applyd;
  private final WatchOptions options;
  private Watch watch;

  WatchEventSource(ApplydClient applyd, Set<String> namespaces) {
    super(Void.class, "applyd");
    this.applyd = applyd;
    // The SDK starts its event sources first, and then reconciles every Page by itself.
    options = new WatchOptions().ownerKind("Page.example.com").namespaces(namespaces.toArray(String[]::new))
        .skipInitialResync(true);
  }

  @Override
  public void start() {
    super.start();
    watch = applyd.watch(options, this::queue);
    watch.awaitSynced(Duration.ofMinutes(2));
  }

  @Override
  public void stop() {
    super.stop();
    if (watch != null) {
      watch.close();
    }
  }

  @Override
  public Set<Void> getSecondaryResources(Page page) {
    return Set.of();
  }

  private void queue(Trigger trigger) {
    ResourceID page = new ResourceID(trigger.getOwner().getName(), trigger.getOwner().getNamespace());
    getEventHandler().handleEvent(new Event(page));
  }
}
