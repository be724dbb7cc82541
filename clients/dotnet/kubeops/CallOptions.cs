using Applyd.V1;
using KubeOps.Abstractions.Entities;

namespace Applyd.KubeOps;

/// <summary>Turns a controller's options into those of each call to applyd.</summary>
internal sealed class CallOptions<TEntity>(ControllerOptions options)
{
    // KubeOps names no field manager, so the API server takes the User-Agent, which KubernetesClient sends only after 19.0.2.
    private static readonly string[] KubeOpsManagers = ["unknown", "kubernetes-csharp"];

    private readonly EntityMetadata _kind = global::KubeOps.Transpiler.Entities.ToEntityMetadata<TEntity>().Metadata;

    public ControllerOptions Controller => options;

    // A finalizer needs a domain, which the groups of built-in kinds may lack.
    public string Finalizer => options.Finalizer ?? $"{(Group?.Contains('.') is true ? Group : "applyd.io")}/cleanup";

    public string OwnerKind => Group is null ? _kind.Kind : $"{_kind.Kind}.{Group}";

    private string? Group => string.IsNullOrEmpty(_kind.Group) ? null : _kind.Group;

    private TakeOver? TakeOver => options.TakeOver is { Managers.Count: 0 } unnamed
        ? new(unnamed) { Managers = { KubeOpsManagers } }
        : options.TakeOver;

    private IEnumerable<string> PreviousManagers =>
        options.PreviousSets.Select(set => set.FieldManager).Except(["", options.FieldManager]);

    public ApplyOptions Apply(object owner, Desired desired) => new()
    {
        FieldManager = options.FieldManager,
        Owner = owner,
        Prune = true,
        Force = true,
        RecordEvents = true,
        Finalizer = Finalizer,
        Reads = desired.Reads,
        TakeOver = TakeOver,
        DryRun = options.DryRun,
        Diff = options.DryRun ? DiffDetail.Unified : default,
        PreviousSets = options.PreviousSets,
        AllowEmpty = options.AllowEmpty,
        AllowDataLoss = options.AllowDataLoss,
        Namespace = options.Namespace,
        Adopt = options.Adopt,
        MigrateFrom = options.MigrateFrom,
        PruneWhenReady = options.PruneWhenReady,
        PruneBlockersFirst = options.PruneBlockersFirst,
        BlockOwnerDeletion = options.BlockOwnerDeletion,
        ReadinessRules = options.ReadinessRules,
        HelmHooks = options.HelmHooks,
        Preflight = options.Preflight,
    };

    /// <summary>It leaves out the managers of a take-over, since other programs write under their names too.</summary>
    public StatusOptions Status() => new()
    {
        FieldManager = options.FieldManager,
        Force = true,
        DryRun = options.DryRun,
        MigrateFrom = [.. PreviousManagers.Union(options.MigrateFrom)],
    };

    /// <summary>It migrates nothing: that would remove a former manager's status fields, and there are no new ones.</summary>
    public StatusOptions ConditionsAlone(IReadOnlyList<OwnerEvent> events) => new()
    {
        FieldManager = options.FieldManager,
        Force = true,
        DryRun = options.DryRun,
        Events = events,
    };

    public ExtractOptions OwnStatus() => new() { FieldManager = options.FieldManager, Subresource = "status" };

    /// <summary>One for each manager. Only the last takes the finalizer off.</summary>
    public IEnumerable<FinalizeOptions> Finalize() => PreviousManagers.Append(options.FieldManager).Select(manager => new FinalizeOptions
    {
        FieldManager = manager,
        Finalizer = manager == options.FieldManager ? Finalizer : null,
        Namespace = options.Namespace,
        DryRun = options.DryRun,
        AllowDataLoss = options.AllowDataLoss,
    });

    public WatchOptions Watch(string? watchedNamespace) => new()
    {
        FieldManager = options.FieldManager,
        OwnerKind = OwnerKind,
        Namespaces = string.IsNullOrEmpty(watchedNamespace) ? [] : [watchedNamespace],
        Members = options.LiveObjects,
        ObserveOnly = options.DryRun,
        // KubeOps reconciles every entity at its start, and each reconcile waits for Synced.
        SkipInitialResync = true,
    };
}
