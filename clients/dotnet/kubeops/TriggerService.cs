using Applyd.V1;
using k8s;
using k8s.Models;
using KubeOps.Abstractions.Builder;
using KubeOps.Abstractions.Reconciliation;
using KubeOps.Abstractions.Reconciliation.Queue;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

namespace Applyd.KubeOps;

/// <summary>Follows applyd's watch, and queues the entity of each trigger. A failure that is not retryable stops the host.</summary>
internal sealed class TriggerService<TEntity>(
    IApplydClient applyd,
    ApplydReconciler<TEntity> reconciler,
    CallOptions<TEntity> calls,
    OperatorSettings settings,
    EntityQueue<TEntity> queue,
    ILogger<TriggerService<TEntity>> logger) : BackgroundService
    where TEntity : IKubernetesObject<V1ObjectMeta>
{
    private string _troubles = "";

    protected override async Task ExecuteAsync(CancellationToken stoppingToken)
    {
        await foreach (var next in applyd.WatchAsync(calls.Watch(settings.Namespace), stoppingToken).ConfigureAwait(false))
        {
            reconciler.Members.Observe(next);
            if (next.Trigger is { Owner: { } named } trigger && reconciler.Owners.Find(named) is { } owner)
            {
                logger.Triggered(named.Namespace, named.Name, trigger.Cause, trigger.Member?.Kind, trigger.Member?.Name);

                // A replica that does not lead drops it, and reconciles every entity once it does.
                await queue(owner.Entity, ReconciliationType.Modified, ReconciliationTriggerSource.Operator, TimeSpan.Zero, 0, stoppingToken)
                    .ConfigureAwait(false);
            }
            else if (next.Health is { } health)
            {
                Report(next.Error?.Message ?? Troubles(health));
            }
        }
    }

    private static string Troubles(Health health) => string.Join(
        "; ", health.Kinds.Where(kind => kind.State != WatchState.Watching).Select(kind => $"{kind.Kind} is {kind.State}: {kind.Reason}"));

    // Health comes every ten seconds, and only a change is news.
    private void Report(string troubles)
    {
        if (troubles.Length > 0 && troubles != _troubles)
        {
            logger.WatchTroubled(troubles);
        }

        _troubles = troubles;
    }
}
