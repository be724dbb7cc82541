using System.Text.Json.Nodes;
using Applyd.V1;
using k8s;
using k8s.Models;
using KubeOps.Abstractions.Reconciliation;
using Microsoft.Extensions.Logging;

namespace Applyd.KubeOps;

/// <summary>Does the work of an <see cref="ApplydController{TEntity}"/>, which takes it in its constructor and hands it to its base.</summary>
public sealed class ApplydReconciler<TEntity>
    where TEntity : IKubernetesObject<V1ObjectMeta>
{
    // A condition's message may have 32 KiB, and an Event's less.
    private const int LongestMessage = 1000;

    private readonly IApplydClient _applyd;
    private readonly CallOptions<TEntity> _calls;
    private readonly ILogger _logger;

    internal ApplydReconciler(IApplydClient applyd, CallOptions<TEntity> calls, ILogger logger)
    {
        _applyd = applyd;
        _calls = calls;
        _logger = logger;
    }

    internal Owners<TEntity> Owners { get; } = new();

    internal MemberCache Members { get; } = new();

    internal async Task<ReconciliationResult<TEntity>> ReconcileAsync(
        TEntity entity, Func<TEntity, CancellationToken, Task<Desired>> desire, CancellationToken token)
    {
        var owner = Owners.Remember(entity);
        // A change between an apply and the start of the watch would otherwise trigger nothing.
        await Members.WhenSyncedAsync(entity.Uid(), token).ConfigureAwait(false);
        try
        {
            var desired = await desire(entity, token).ConfigureAwait(false);
            var result = await ApplyAsync(entity, desired, owner.Failures, token).ConfigureAwait(false);
            owner.Failures = result.IsSuccess ? 0 : owner.Failures + 1;
            return result;
        }
        catch (Exception thrown) when (!token.IsCancellationRequested)
        {
            _logger.Threw(thrown, entity.Namespace(), entity.Name());
            var pause = Requeue.Backoff(owner.Failures);
            owner.Failures += 1;
            return await ReportErrorAsync(entity, thrown, pause, token).ConfigureAwait(false);
        }
    }

    internal void Forget(TEntity entity) => Owners.Forget(entity);

    internal Task<LiveObjects> LiveAsync(TEntity entity, CancellationToken token) => _calls.Controller.LiveObjects
        ? Members.WhenSyncedAsync(entity.Uid(), token)
        : throw new InvalidOperationException($"Set {nameof(ControllerOptions)}.{nameof(ControllerOptions.LiveObjects)} to see the live objects.");

    // An apply removes the status fields that it leaves out, so those of the last reconcile go with it.
    internal async Task<Outcome> WriteConditionsAsync(
        TEntity entity, IEnumerable<Condition> conditions, IReadOnlyList<OwnerEvent> events, CancellationToken token)
    {
        var earlier = await _applyd.ExtractAsync(entity, _calls.OwnStatus(), token).ConfigureAwait(false);
        var fields = earlier.ObjectAs<JsonObject>()["status"];
        return await _applyd.ApplyStatusAsync(entity, conditions, fields, _calls.ConditionsAlone(events), token).ConfigureAwait(false);
    }

    private async Task<ReconciliationResult<TEntity>> ApplyAsync(TEntity entity, Desired desired, int earlierFailures, CancellationToken token)
    {
        var outcome = await _applyd.ApplyAsync(desired.Objects, _calls.Apply(entity, desired), token).EvenIfFailed().ConfigureAwait(false);
        Outcome status;
        try
        {
            status = await _applyd.ApplyStatusAsync(entity, outcome.Conditions(), desired.Status, _calls.Status(), token)
                .EvenIfFailed().ConfigureAwait(false);
        }
        catch
        {
            // A status that cannot be serialized must not hide how the apply went.
            Report(entity, outcome);
            throw;
        }

        if (OwnerIsGone(status))
        {
            return ReconciliationResult<TEntity>.Success(entity);
        }

        Report(entity, outcome);
        Report(entity, status);
        if (status.Error is { Kind: ErrorKind.Invalid } refusal)
        {
            // Fields that the schema refuses must not leave an earlier Ready=True standing.
            Report(entity, await WriteErrorAsync(entity, (outcome.Error ?? refusal).Message, token).ConfigureAwait(false));
        }

        var pause = _calls.Controller.DryRun && outcome.Error is null ? null : Requeue.After(outcome, earlierFailures);
        pause = Requeue.Soonest(pause, status.Error is null ? null : Requeue.After(status, earlierFailures));
        return (outcome.Error ?? status.Error) is { } error
            ? ReconciliationResult<TEntity>.Failure(entity, error.Message, requeueAfter: pause)
            : ReconciliationResult<TEntity>.Success(entity, pause);
    }

    private async Task<ReconciliationResult<TEntity>> ReportErrorAsync(TEntity entity, Exception thrown, TimeSpan pause, CancellationToken token)
    {
        // Its message may hold a secret, and whoever can read the entity reads this.
        var message = $"The operator threw {thrown.GetType().Name}; see its log";

        var status = await WriteErrorAsync(entity, message, token).ConfigureAwait(false);
        if (OwnerIsGone(status))
        {
            return ReconciliationResult<TEntity>.Success(entity);
        }

        Report(entity, status);
        return ReconciliationResult<TEntity>.Failure(entity, message, thrown, pause);
    }

    private Task<Outcome> WriteErrorAsync(TEntity entity, string text, CancellationToken token)
    {
        var ready = new Condition("Ready", "False", "ReconcileError", text[..Math.Min(text.Length, LongestMessage)]);
        var warning = new OwnerEvent { Reason = ready.Reason, Message = ready.Message, Warning = true };
        return WriteConditionsAsync(entity, [ready], [warning], token).EvenIfFailed();
    }

    private void Report(TEntity entity, Outcome outcome) => _logger.Report(entity.Namespace(), entity.Name(), outcome, _calls.Controller.DryRun);

    // A status is applied with the entity's uid and no resourceVersion, so Stale for good means that another has its name.
    private static bool OwnerIsGone(Outcome status) => status.Error is { Kind: ErrorKind.NotFound } or { Kind: ErrorKind.Stale, Retryable: false };
}
