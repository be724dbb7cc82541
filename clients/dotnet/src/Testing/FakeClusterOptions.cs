using System.Text.Json;

namespace Applyd.Testing;

/// <summary>How to start a <see cref="FakeCluster"/>.</summary>
public sealed class FakeClusterOptions
{
    /// <summary>The applyd program. Defaults to APPLYD_BIN, then to that of Applyd.Binary, then to <c>applyd</c> on the PATH.</summary>
    public string? Binary { get; init; }

    /// <summary><c>unix:///path</c> or a loopback <c>host:port</c>, where port 0 is any. Defaults to a socket of its own, or on Windows to a free port.</summary>
    public string? Listen { get; init; }

    /// <summary>More flags for <c>applyd serve</c>.</summary>
    public IReadOnlyList<string> Flags { get; init; } = [];

    /// <summary>The field manager of <see cref="FakeCluster.Client"/>.</summary>
    public string FieldManager { get; init; } = "test";

    /// <summary>
    /// While the cluster runs, KUBECONFIG and APPLYD_ENDPOINT name it in this process, so that a client with default settings
    /// cannot reach a real one. If several run, they name the newest.
    /// </summary>
    public bool SetEnvironment { get; init; } = true;

    /// <inheritdoc cref="ApplydOptions.SerializerOptions"/>
    public JsonSerializerOptions? SerializerOptions { get; init; }
}
