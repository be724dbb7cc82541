namespace Applyd.KubeOps;

/// <summary>What should exist for one entity.</summary>
/// <param name="objects">Objects or <see cref="Item"/>s, in any order. Nulls are skipped, and what is left out is pruned.</param>
public sealed class Desired(IEnumerable<object?> objects)
{
    /// <summary>The objects or <see cref="Item"/>s.</summary>
    public IReadOnlyList<object?> Objects { get; } = [.. objects];

    /// <summary>The entity's own status fields, which are written beside the Ready condition.</summary>
    public object? Status { get; init; }

    /// <inheritdoc cref="ApplyOptions.Reads"/>
    public IReadOnlyList<object?> Reads { get; init; } = [];
}
