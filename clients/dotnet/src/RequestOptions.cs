using Applyd.V1;

namespace Applyd;

/// <summary>What every call but a watch can be told.</summary>
public class RequestOptions
{
    /// <summary>How long the whole call may take. Defaults to the client's timeout plus any wait.</summary>
    public TimeSpan? Timeout { get; init; }

    /// <summary>Fail as Unsupported unless the sidecar lists these features. Those that the call uses need no mention.</summary>
    public IReadOnlyList<string> RequiredFeatures { get; init; } = [];
}

/// <summary>The options of an apply.</summary>
public sealed class ApplyOptions : RequestOptions
{
    /// <inheritdoc cref="ApplyRequest.FieldManager"/>
    public string? FieldManager { get; init; }

    /// <inheritdoc cref="ApplyRequest.Force"/>
    public bool Force { get; init; }

    /// <inheritdoc cref="ApplyRequest.DryRun"/>
    public bool DryRun { get; init; }

    /// <inheritdoc cref="ApplyRequest.Namespace"/>
    public string? Namespace { get; init; }

    /// <inheritdoc cref="ApplyRequest.Owner"/>
    public object? Owner { get; init; }

    /// <inheritdoc cref="ApplyRequest.Adopt"/>
    public bool Adopt { get; init; }

    /// <inheritdoc cref="ApplyRequest.MigrateFrom"/>
    public IReadOnlyList<string> MigrateFrom { get; init; } = [];

    /// <inheritdoc cref="ApplyRequest.Prune"/>
    public bool Prune { get; init; }

    /// <inheritdoc cref="V1.Prune.SetName"/>
    public string? SetName { get; init; }

    /// <inheritdoc cref="V1.Prune.AllowEmpty"/>
    public bool AllowEmpty { get; init; }

    /// <inheritdoc cref="V1.Prune.AllowDataLoss"/>
    public bool AllowDataLoss { get; init; }

    /// <inheritdoc cref="V1.Prune.Previous"/>
    public IReadOnlyList<PreviousSet> PreviousSets { get; init; } = [];

    /// <inheritdoc cref="V1.Prune.WhenReady"/>
    public bool PruneWhenReady { get; init; }

    /// <inheritdoc cref="V1.Prune.BlockersFirst"/>
    public bool PruneBlockersFirst { get; init; }

    /// <inheritdoc cref="ApplyRequest.Wait"/>
    public TimeSpan? Wait { get; init; }

    /// <inheritdoc cref="ApplyRequest.Preflight"/>
    public bool Preflight { get; init; }

    /// <inheritdoc cref="ApplyRequest.ReturnObjects"/>
    public bool ReturnObjects { get; init; }

    /// <inheritdoc cref="ApplyRequest.AlwaysSend"/>
    public bool AlwaysSend { get; init; }

    /// <inheritdoc cref="ApplyRequest.ReportDrift"/>
    public bool ReportDrift { get; init; }

    /// <inheritdoc cref="ApplyRequest.Diff"/>
    public DiffDetail Diff { get; init; }

    /// <inheritdoc cref="ApplyRequest.ReadinessRules"/>
    public IReadOnlyList<ReadinessRule> ReadinessRules { get; init; } = [];

    /// <inheritdoc cref="ApplyRequest.HelmHooks"/>
    public bool HelmHooks { get; init; }

    /// <inheritdoc cref="ApplyRequest.RecordEvents"/>
    public bool RecordEvents { get; init; }

    /// <summary>
    /// With <see cref="Prune"/>: objects that the manifests were made from, whose change triggers a watch. Give each as it
    /// was read, with its resourceVersion, or an <see cref="ObjectRef"/> for one that was not found. Nulls are skipped.
    /// </summary>
    public IReadOnlyList<object?> Reads { get; init; } = [];

    /// <inheritdoc cref="ApplyRequest.BlockOwnerDeletion"/>
    public bool BlockOwnerDeletion { get; init; }

    /// <inheritdoc cref="ApplyRequest.TakeOver"/>
    public TakeOver? TakeOver { get; init; }

    /// <inheritdoc cref="ApplyRequest.Finalizer"/>
    public string? Finalizer { get; init; }

    /// <inheritdoc cref="ApplyRequest.Events"/>
    public IReadOnlyList<OwnerEvent> Events { get; init; } = [];
}

/// <summary>The options of a status apply.</summary>
public sealed class StatusOptions : RequestOptions
{
    /// <inheritdoc cref="ApplyRequest.FieldManager"/>
    public string? FieldManager { get; init; }

    /// <inheritdoc cref="ApplyRequest.Force"/>
    public bool Force { get; init; }

    /// <inheritdoc cref="ApplyRequest.DryRun"/>
    public bool DryRun { get; init; }

    /// <inheritdoc cref="ApplyRequest.MigrateFrom"/>
    public IReadOnlyList<string> MigrateFrom { get; init; } = [];

    /// <inheritdoc cref="ApplyRequest.ReturnObjects"/>
    public bool ReturnObjects { get; init; }

    /// <summary>Kubernetes Events to record on the resource, which must then have its uid.</summary>
    public IReadOnlyList<OwnerEvent> Events { get; init; } = [];
}

/// <summary>The options of a delete.</summary>
public sealed class DeleteOptions : RequestOptions
{
    /// <inheritdoc cref="DeleteRequest.Owner"/>
    public object? Owner { get; init; }

    /// <inheritdoc cref="DeleteRequest.Namespace"/>
    public string? Namespace { get; init; }

    /// <inheritdoc cref="DeleteRequest.DryRun"/>
    public bool DryRun { get; init; }

    /// <inheritdoc cref="DeleteRequest.OrphanDependents"/>
    public bool OrphanDependents { get; init; }

    /// <inheritdoc cref="DeleteRequest.Wait"/>
    public TimeSpan? Wait { get; init; }
}

/// <summary>The options of a finalize.</summary>
public sealed class FinalizeOptions : RequestOptions
{
    /// <summary>The manager whose sets go. Defaults to the client's.</summary>
    public string? FieldManager { get; init; }

    /// <inheritdoc cref="FinalizeRequest.Namespace"/>
    public string? Namespace { get; init; }

    /// <inheritdoc cref="FinalizeRequest.DryRun"/>
    public bool DryRun { get; init; }

    /// <inheritdoc cref="FinalizeRequest.AllowDataLoss"/>
    public bool AllowDataLoss { get; init; }

    /// <inheritdoc cref="FinalizeRequest.Finalizer"/>
    public string? Finalizer { get; init; }
}

/// <summary>The options of a watch, which has no timeout.</summary>
public sealed class WatchOptions
{
    /// <summary>The manager whose calls with prune are covered. Defaults to the client's.</summary>
    public string? FieldManager { get; init; }

    /// <inheritdoc cref="WatchRequest.Namespaces"/>
    public IReadOnlyList<string> Namespaces { get; init; } = [];

    /// <inheritdoc cref="WatchRequest.OwnerKind"/>
    public string? OwnerKind { get; init; }

    /// <inheritdoc cref="WatchRequest.Members"/>
    public bool Members { get; init; }

    /// <inheritdoc cref="WatchRequest.ObserveOnly"/>
    public bool ObserveOnly { get; init; }

    /// <summary>Begin with no resync, since the caller reconciles every owner after the first Synced. A later reconnect still has one.</summary>
    public bool SkipInitialResync { get; init; }

    /// <inheritdoc cref="RequestOptions.RequiredFeatures"/>
    public IReadOnlyList<string> RequiredFeatures { get; init; } = [];
}

/// <summary>The options of a patch or an edit.</summary>
public sealed class PatchOptions : RequestOptions
{
    /// <inheritdoc cref="PatchRequest.FieldManager"/>
    public string? FieldManager { get; init; }

    /// <inheritdoc cref="PatchRequest.Subresource"/>
    public string? Subresource { get; init; }

    /// <inheritdoc cref="PatchRequest.DryRun"/>
    public bool DryRun { get; init; }

    /// <inheritdoc cref="PatchRequest.ReturnObject"/>
    public bool ReturnObject { get; init; }
}

/// <summary>The options of an extract.</summary>
public sealed class ExtractOptions : RequestOptions
{
    /// <summary>Whose fields to extract. Defaults to the client's manager; an empty name gets the owners alone.</summary>
    public string? FieldManager { get; init; }

    /// <inheritdoc cref="ExtractRequest.Subresource"/>
    public string? Subresource { get; init; }
}
