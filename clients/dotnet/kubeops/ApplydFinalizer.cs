using k8s;
using k8s.Models;
using KubeOps.Abstractions.Reconciliation;
using KubeOps.Abstractions.Reconciliation.Finalizer;
using Microsoft.Extensions.Logging;

namespace Applyd.KubeOps;

/// <summary>Runs for an entity that is being deleted, if applyd has put its finalizer on it.</summary>
internal sealed class ApplydFinalizer<TEntity>(
    IApplydClient applyd, CallOptions<TEntity> calls, ApplydReconciler<TEntity> reconciler, ILogger<ApplydFinalizer<TEntity>> logger)
    : IEntityFinalizer<TEntity>
    where TEntity : IKubernetesObject<V1ObjectMeta>
{
    public async Task<ReconciliationResult<TEntity>> FinalizeAsync(TEntity entity, CancellationToken cancellationToken)
    {
        var owner = reconciler.Owners.Remember(entity);
        foreach (var options in calls.Finalize())
        {
            var outcome = await applyd.FinalizeAsync(entity, options, cancellationToken).EvenIfFailed().ConfigureAwait(false);
            logger.Report(entity.Namespace(), entity.Name(), outcome, options.DryRun);
            if (outcome.Error is not null)
            {
                // The clean-up is tried again anyway, and this with it.
                await reconciler.WriteConditionsAsync(entity, outcome.Conditions(), [], cancellationToken).EvenIfFailed().ConfigureAwait(false);
            }

            if (!outcome.Ready)
            {
                var pause = options.DryRun ? null : Requeue.After(outcome, owner.Failures);
                owner.Failures = outcome.Error is null ? 0 : owner.Failures + 1;
                // On a success, KubeOps would take the finalizer off.
                return ReconciliationResult<TEntity>.Failure(entity, outcome.NotReadyReason, requeueAfter: pause ?? Requeue.Longest);
            }
        }

        // applyd has taken it off in the cluster. If this copy kept it, KubeOps would write the stale copy back.
        entity.RemoveFinalizer(calls.Finalizer);
        return ReconciliationResult<TEntity>.Success(entity);
    }
}
