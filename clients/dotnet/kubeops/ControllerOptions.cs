using Applyd.V1;

namespace Applyd.KubeOps;

/// <summary>How a controller applies. It always does so with owner, prune, force and Events.</summary>
public sealed class ControllerOptions
{
    /// <summary>The name under which fields are owned.</summary>
    public required string FieldManager { get; init; }

    /// <summary>What applyd puts on an entity whose objects the garbage collector would not delete. Defaults to GROUP/cleanup.</summary>
    public string? Finalizer { get; init; }

    /// <summary>Keep a copy of each entity's objects, secret values included, for <see cref="ApplydController{TEntity}.LiveAsync"/>.</summary>
    public bool LiveObjects { get; init; }

    /// <summary>Succeed an operator that saved its objects itself. Without managers, it is taken to have used KubeOps' client.</summary>
    public TakeOver? TakeOver { get; init; }

    /// <summary>Write nothing, and log what each reconcile would do.</summary>
    public bool DryRun { get; init; }

    /// <summary>Former names of the field manager or the set. Their objects and status are taken over.</summary>
    public IReadOnlyList<PreviousSet> PreviousSets { get; init; } = [];

    /// <summary>Let a reconcile that gives no objects delete them all. Without it, that is an error.</summary>
    public bool AllowEmpty { get; init; }

    /// <inheritdoc cref="ApplyOptions.AllowDataLoss"/>
    public bool AllowDataLoss { get; init; }

    /// <summary>For a cluster-scoped entity: where its set lives, and its objects that name no namespace.</summary>
    public string? Namespace { get; init; }

    /// <inheritdoc cref="ApplyOptions.Adopt"/>
    public bool Adopt { get; init; }

    /// <summary>Managers whose fields become ours, in the objects and in the status, so that those which we leave out are removed.</summary>
    public IReadOnlyList<string> MigrateFrom { get; init; } = [];

    /// <inheritdoc cref="ApplyOptions.PruneWhenReady"/>
    public bool PruneWhenReady { get; init; }

    /// <inheritdoc cref="ApplyOptions.PruneBlockersFirst"/>
    public bool PruneBlockersFirst { get; init; }

    /// <inheritdoc cref="ApplyOptions.BlockOwnerDeletion"/>
    public bool BlockOwnerDeletion { get; init; }

    /// <inheritdoc cref="ApplyOptions.ReadinessRules"/>
    public IReadOnlyList<ReadinessRule> ReadinessRules { get; init; } = [];

    /// <inheritdoc cref="ApplyOptions.HelmHooks"/>
    public bool HelmHooks { get; init; }

    /// <inheritdoc cref="ApplyOptions.Preflight"/>
    public bool Preflight { get; init; }
}
