package io.applyd.josdk;

import io.applyd.ApplydClient;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.util.ArrayList;
import java.util.List;

/**
 * A whole operator but for {@link #desired}. It applies and prunes, repairs drift, writes the status and Events,
 * retries, and cleans up.
 *
 * @param <P> the custom resource
 */
public abstract class ApplydReconciler<P extends HasMetadata> implements Reconciler<P> {
  private final ApplydClient applyd;
  private final SetOptions options;

  /** Writes under this client's field manager, with the default options. */
  protected ApplydReconciler(ApplydClient applyd) {
    this(applyd, new SetOptions());
  }

  /** Writes under this client's field manager. */
  protected ApplydReconciler(ApplydClient applyd, SetOptions options) {
    this.applyd = applyd;
    this.options = options;
  }

  /** All that should exist for the resource. It may block. If it throws, nothing is applied or pruned. */
  protected abstract Desired desired(P resource, Context<P> context) throws Exception;

  /** Further event sources, such as an informer for objects that {@link #desired} reads. */
  protected List<EventSource<?, P>> moreEventSources(EventSourceContext<P> context) {
    return List.of();
  }

  @Override
  public final UpdateControl<P> reconcile(P resource, Context<P> context) {
    // A failure has been logged, written to the status and scheduled. The SDK's own retries would give up.
    SetEventSource.of(context).reconcile(resource, () -> desired(resource, context));
    return UpdateControl.noUpdate();
  }

  @Override
  public final List<EventSource<?, P>> prepareEventSources(EventSourceContext<P> context) {
    List<EventSource<?, P>> sources = new ArrayList<>(moreEventSources(context));
    sources.add(new SetEventSource<>(applyd, options, context));
    return sources;
  }
}
