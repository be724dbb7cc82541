package com.example.database;

import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.Item;
import io.applyd.Outcome;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.javaoperatorsdk.operator.api.config.informer.InformerEventSourceConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.informer.InformerEventSource;
import java.util.List;
import java.util.Set;

/** The SDK watches and schedules, and applyd does all the writing. */
@ControllerConfiguration
public final class DatabaseReconciler implements Reconciler<Database> {
  private final ApplydClient applyd;

  /** Writes through this client. */
  public DatabaseReconciler(ApplydClient applyd) {
    this.applyd = applyd;
  }

  @Override
  public UpdateControl<Database> reconcile(Database database, Context<Database> context) {
    Children children = new Children(database.getMetadata().getName(), database.getSpec());
    List<?> objects = List.of(
        children.configMap(), children.service(), children.statefulSet(), children.ingress(),
        Item.of(children.secret()).keepLive(".data.password"),
        Item.of(children.claim()).retain(true));
    Outcome outcome;
    try {
      outcome = applyd.apply(objects, new ApplyOptions().owner(database).prune(true));
    } catch (ApplydException failure) {
      applyd.applyStatus(database, failure.outcome().conditions());
      throw failure; // The SDK logs it and tries again.
    }
    applyd.applyStatus(database, outcome.conditions());
    UpdateControl<Database> control = UpdateControl.noUpdate();
    outcome.retryAfter().ifPresent(control::rescheduleAfter);
    return control;
  }

  @Override
  public List<EventSource<?, Database>> prepareEventSources(EventSourceContext<Database> context) {
    return List.of(watch(ConfigMap.class, context), watch(Secret.class, context), watch(Service.class, context),
        watch(PersistentVolumeClaim.class, context), watch(StatefulSet.class, context), watch(Ingress.class, context));
  }

  /** A child leads to its Database by name, since the retained claim has no owner reference. */
  private static <T extends HasMetadata> EventSource<T, Database> watch(
      Class<T> kind, EventSourceContext<Database> context) {
    return new InformerEventSource<>(InformerEventSourceConfiguration.from(kind, Database.class)
        .withLabelSelector(Children.LABEL)
        .withSecondaryToPrimaryMapper(child -> Set.of(ResourceID.fromResource(child)))
        .build(), context);
  }
}
