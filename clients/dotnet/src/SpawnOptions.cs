namespace Applyd;

/// <summary>How a client starts an applyd of its own.</summary>
public sealed class SpawnOptions
{
    /// <summary>The path of a kubeconfig. Defaults to KUBECONFIG, then to ~/.kube/config, then to the pod's service account.</summary>
    public string? Kubeconfig { get; set; }

    /// <summary>The kubeconfig's context. Defaults to its current one.</summary>
    public string? Context { get; set; }

    /// <summary>More flags for <c>applyd serve</c>.</summary>
    public IReadOnlyList<string> Args { get; set; } = [];
}
