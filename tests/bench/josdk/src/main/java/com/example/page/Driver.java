package com.example.page;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.monitoring.Metrics;
import io.javaoperatorsdk.operator.api.reconciler.RetryInfo;
import io.javaoperatorsdk.operator.processing.Controller;
import io.javaoperatorsdk.operator.processing.event.Event;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import java.util.Map;

/** What the benchmark needs of an operator: when each reconcile starts and how it ends, and a resync on request. */
final class Driver implements Metrics {
  private Controller<?> controller;

  /** Queues every cached Page. */
  void resync() {
    controller.getEventSourceManager().getControllerEventSource().list().forEach(page ->
        controller.getEventProcessor().handleEvent(new Event(ResourceID.fromResource(page))));
  }

  @Override
  public void controllerRegistered(Controller<? extends HasMetadata> registered) {
    controller = registered;
  }

  @Override
  public void reconciliationStarted(HasMetadata page, Map<String, Object> metadata) {
    report("started", page);
  }

  @Override
  public void reconciliationSucceeded(HasMetadata page, Map<String, Object> metadata) {
    report("succeeded", page);
  }

  @Override
  public void reconciliationFailed(HasMetadata page, RetryInfo retry, Exception failure, Map<String, Object> metadata) {
    report("failed", page);
  }

  private static void report(String what, HasMetadata page) {
    System.out.println(what + " " + page.getMetadata().getName());
  }
}
