using System.Text.Json;

namespace Applyd;

/// <summary>The settings of a client. They are read once, when it is made.</summary>
public sealed class ApplydOptions
{
    /// <summary>The name under which fields are owned, unless a call gives another.</summary>
    public string? FieldManager { get; set; }

    /// <summary><c>unix:///path</c> or a loopback <c>host:port</c>. Defaults to APPLYD_ENDPOINT, then to 127.0.0.1:50051.</summary>
    public string? Endpoint { get; set; }

    /// <summary>Start a private applyd at the first call, in place of connecting to an <see cref="Endpoint"/>.</summary>
    public SpawnOptions? Spawn { get; set; }

    /// <summary>How long a call may take, besides any wait that it asks for. A sidecar that is still starting gets this long.</summary>
    public TimeSpan Timeout { get; set; } = TimeSpan.FromSeconds(60);

    /// <summary>
    /// How models are written and read; null properties are left out in any case. Defaults to camelCase names and enums as strings.
    /// For KubernetesClient's own settings: <c>KubernetesJson.AddJsonOptions(json => options.SerializerOptions = json)</c>.
    /// </summary>
    public JsonSerializerOptions? SerializerOptions { get; set; }
}
