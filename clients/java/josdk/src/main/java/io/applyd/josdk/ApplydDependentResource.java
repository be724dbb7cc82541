package io.applyd.josdk;

import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.Outcome;
import io.applyd.josdk.ManagedSet.Attempt;
import io.applyd.v1.Summary;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.OperatorException;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.dependent.DependentResource;
import io.javaoperatorsdk.operator.api.reconciler.dependent.NameSetter;
import io.javaoperatorsdk.operator.api.reconciler.dependent.ReconcileResult;
import io.javaoperatorsdk.operator.processing.dependent.kubernetes.KubernetesDependentResource;
import io.javaoperatorsdk.operator.processing.dependent.workflow.Condition;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.util.List;
import java.util.Optional;

/**
 * All of a custom resource's objects as one dependent resource, for a workflow that has other steps too. It does what
 * {@link ApplydReconciler} does, and a failure also fails its step. A controller can have one.
 *
 * @param <P> the custom resource
 */
public abstract class ApplydDependentResource<P extends HasMetadata>
    implements DependentResource<LiveObjects, P>, NameSetter {
  /** A readyPostcondition, which holds back the later steps until every object is ready. */
  public static final class Ready implements Condition<LiveObjects, HasMetadata> {
    @Override
    public boolean isMet(
        DependentResource<LiveObjects, HasMetadata> dependent, HasMetadata resource, Context<HasMetadata> context) {
      return outcome(context).filter(Outcome::ready).isPresent();
    }
  }

  private final ApplydClient applyd;
  private final SetOptions options;
  private String name = DependentResource.defaultNameFor(getClass());

  /** Writes under this client's field manager, with the default options. */
  protected ApplydDependentResource(ApplydClient applyd) {
    this(applyd, new SetOptions());
  }

  /** Writes under this client's field manager. */
  protected ApplydDependentResource(ApplydClient applyd, SetOptions options) {
    this.applyd = applyd;
    this.options = options;
  }

  /** What the set's apply has done in this reconcile, for the later steps and the reconciler. */
  public static Optional<Outcome> outcome(Context<?> context) {
    return context.managedWorkflowAndDependentResourceContext().get(ApplydDependentResource.class, Outcome.class);
  }

  /** All that should exist for the resource. It may block. If it throws, nothing is applied or pruned. */
  protected abstract Desired desired(P resource, Context<P> context) throws Exception;

  @Override
  public final ReconcileResult<LiveObjects> reconcile(P resource, Context<P> context) {
    SetEventSource<P> source = SetEventSource.of(context);
    Optional<Attempt> attempt = source.reconcile(resource, () -> desired(resource, context));
    Optional<Outcome> outcome = attempt.flatMap(Attempt::outcome);
    outcome.ifPresent(
        done -> context.managedWorkflowAndDependentResourceContext().put(ApplydDependentResource.class, done));

    attempt.flatMap(Attempt::failure).ifPresent(failure -> {
      String message = "cannot apply the set of " + ManagedSet.describe(resource);
      // The SDK logs a cause in full, and only applyd's is sure to hold no secret.
      throw failure instanceof ApplydException
          ? new OperatorException(message, failure)
          : new OperatorException(message + ": its reconcile threw " + failure.getClass().getName());
    });
    LiveObjects live = getSecondaryResource(resource, context).orElseGet(() -> new LiveObjects(List.of()));
    boolean wrote = outcome.flatMap(Outcome::summary).filter(ApplydDependentResource::hasWrites).isPresent();
    return wrote ? ReconcileResult.resourceUpdated(live) : ReconcileResult.noOperation(live);
  }

  @Override
  public final Optional<LiveObjects> getSecondaryResource(P resource, Context<P> context) {
    return options.wantsLiveObjects() ? SetEventSource.of(context).getSecondaryResource(resource) : Optional.empty();
  }

  @Override
  public final String name() {
    return name;
  }

  @Override
  public final void setName(String name) {
    this.name = name;
  }

  @Override
  public final Class<LiveObjects> resourceType() {
    return LiveObjects.class;
  }

  @Override
  public final Optional<EventSource<LiveObjects, P>> eventSource(EventSourceContext<P> context) {
    boolean sdkWritesToo = context.getControllerConfiguration().getWorkflowSpec().stream()
        .flatMap(workflow -> workflow.getDependentResourceSpecs().stream())
        .anyMatch(step -> KubernetesDependentResource.class.isAssignableFrom(step.getDependentResourceClass()));
    if (options.takesOver() && sdkWritesToo) {
      throw new IllegalStateException("takeOver would prune the objects of the workflow's other Kubernetes"
          + " dependent resources as leftovers: move them all into the set");
    }
    return Optional.of(new SetEventSource<>(applyd, options, context));
  }

  private static boolean hasWrites(Summary summary) {
    return summary.getCreated() + summary.getConfigured() + summary.getRecreated() + summary.getDeleted() > 0;
  }
}
