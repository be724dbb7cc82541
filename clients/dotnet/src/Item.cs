using Applyd.V1;

namespace Applyd;

/// <summary>An object with options of its own. Paths are spelled as in events, such as <c>.data.password</c>.</summary>
/// <param name="content">The object, or text with several. An item without content is skipped.</param>
public sealed class Item(object? content)
{
    /// <summary>The object, or text with several.</summary>
    public object? Content { get; } = content;

    /// <summary>Paths whose live value stays, whoever set it: generated passwords, autoscaled replicas.</summary>
    public IReadOnlyList<string> KeepLive { get; init; } = [];

    /// <summary>Paths that a conflict leaves to their owner.</summary>
    public IReadOnlyList<string> YieldFields { get; init; } = [];

    /// <summary>Paths that a conflict takes from their owner.</summary>
    public IReadOnlyList<string> ForceFields { get; init; } = [];

    /// <inheritdoc cref="Manifest.CreateOnly"/>
    public bool CreateOnly { get; init; }

    /// <inheritdoc cref="Manifest.Retain"/>
    public bool Retain { get; init; }

    /// <inheritdoc cref="Manifest.Recreate"/>
    public bool Recreate { get; init; }

    /// <summary>With <see cref="Recreate"/>: leave the old object's dependents, such as a StatefulSet's pods, running.</summary>
    public bool OrphanDependents { get; init; }

    /// <summary>With <see cref="Recreate"/>: also recreate claims, volumes and other objects that bear data.</summary>
    public bool AllowDataLoss { get; init; }

    /// <inheritdoc cref="Manifest.Subresource"/>
    public string? Subresource { get; init; }

    /// <inheritdoc cref="Manifest.ObservedResourceVersion"/>
    public string? ObservedResourceVersion { get; init; }

    /// <inheritdoc cref="Manifest.Source"/>
    public string? Source { get; init; }

    /// <inheritdoc cref="Manifest.After"/>
    public IReadOnlyList<string> After { get; init; } = [];

    /// <inheritdoc cref="Manifest.ReadyWhen"/>
    public string? ReadyWhen { get; init; }

    /// <inheritdoc cref="Manifest.FailedWhen"/>
    public string? FailedWhen { get; init; }

    /// <inheritdoc cref="Manifest.RunOnce"/>
    public bool RunOnce { get; init; }

    /// <inheritdoc cref="Manifest.RestartOn"/>
    public IReadOnlyList<string> RestartOn { get; init; } = [];

    /// <inheritdoc cref="Manifest.GrowClaims"/>
    public bool GrowClaims { get; init; }

    /// <inheritdoc cref="Manifest.Adopt"/>
    public bool Adopt { get; init; }

    /// <inheritdoc cref="Manifest.WatchFields"/>
    public IReadOnlyList<string> WatchFields { get; init; } = [];
}
