using k8s;
using k8s.Models;
using KubeOps.Abstractions.Reconciliation;
using KubeOps.Abstractions.Reconciliation.Controller;

namespace Applyd.KubeOps;

/// <summary>A controller that says only what should exist. applyd sees to the writes, pruning, status, retries and clean-up.</summary>
/// <param name="reconciler">The service that <see cref="OperatorBuilderExtensions.AddApplyd"/> registers.</param>
public abstract class ApplydController<TEntity>(ApplydReconciler<TEntity> reconciler) : IEntityController<TEntity>
    where TEntity : IKubernetesObject<V1ObjectMeta>
{
    /// <inheritdoc/>
    public Task<ReconciliationResult<TEntity>> ReconcileAsync(TEntity entity, CancellationToken cancellationToken) =>
        reconciler.ReconcileAsync(entity, DesiredAsync, cancellationToken);

    /// <inheritdoc/>
    public virtual Task<ReconciliationResult<TEntity>> DeletedAsync(TEntity entity, CancellationToken cancellationToken)
    {
        reconciler.Forget(entity);
        return Task.FromResult(ReconciliationResult<TEntity>.Success(entity));
    }

    /// <summary>Gives all that should exist for an entity. If it throws, nothing is applied or pruned, and it is called again later.</summary>
    protected abstract Task<Desired> DesiredAsync(TEntity entity, CancellationToken cancellationToken);

    /// <summary>The entity's objects as applyd's watches last saw them. It costs no request.</summary>
    /// <exception cref="InvalidOperationException"><see cref="ControllerOptions.LiveObjects"/> is not set.</exception>
    protected Task<LiveObjects> LiveAsync(TEntity entity, CancellationToken cancellationToken) => reconciler.LiveAsync(entity, cancellationToken);
}
