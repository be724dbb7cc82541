package com.example.page;

import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.Item;
import io.applyd.Outcome;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.util.List;

/** The SDK schedules, and applyd writes and watches the children. */
@ControllerConfiguration(name = PageOperator.NAME)
public final class ApplydReconciler implements Reconciler<Page> {
  private final ApplydClient applyd;

  ApplydReconciler(ApplydClient applyd) {
    this.applyd = applyd;
  }

  @Override
  public UpdateControl<Page> reconcile(Page page, Context<Page> context) {
    Children children = new Children(page);
    List<?> objects = List.of(children.configMap(), Item.of(children.secret()).keepLive(".data.password"),
        children.service(), children.deployment(), children.ingress());
    Outcome outcome;
    try {
      outcome = applyd.apply(objects, new ApplyOptions().owner(page).prune(true).force(true));
    } catch (ApplydException failure) {
      applyd.applyStatus(page, failure.outcome().conditions());
      throw failure; // The SDK logs it and tries again.
    }

    applyd.applyStatus(page, outcome.conditions());
    UpdateControl<Page> control = UpdateControl.noUpdate();
    outcome.retryAfter().ifPresent(control::rescheduleAfter);
    return control;
  }

  @Override
  public List<EventSource<?, Page>> prepareEventSources(EventSourceContext<Page> context) {
    return List.of(new WatchEventSource(applyd, context.getControllerConfiguration().getEffectiveNamespaces()));
  }
}
