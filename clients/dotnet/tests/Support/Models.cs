using System.Text.Json.Serialization;

namespace Applyd.Tests;

// Types of the shape that KubernetesClient, KubeOps and `applyd generate` give theirs.

[AttributeUsage(AttributeTargets.Class)]
internal sealed class KubernetesEntityAttribute : Attribute
{
    public string? Group { get; set; }

    public string? ApiVersion { get; set; }

    public string? Kind { get; set; }
}

internal sealed record ObjectMeta(string Name, [property: JsonPropertyName("namespace")] string NamespaceProperty)
{
    public string? Uid { get; set; }

    public string? ResourceVersion { get; set; }

    public List<string>? Finalizers { get; set; }
}

internal abstract class Entity
{
    public string? ApiVersion { get; set; }

    public string? Kind { get; set; }

    public required ObjectMeta Metadata { get; set; }
}

[KubernetesEntity(Group = "", ApiVersion = "v1", Kind = "Secret")]
internal sealed class V1Secret : Entity
{
    public Dictionary<string, byte[]>? Data { get; set; }
}

[KubernetesEntity(Group = "example.com")]
internal sealed class Playlist : Entity
{
    public PlaylistSpec Spec { get; set; } = new();
}

internal sealed class PlaylistSpec
{
    public int Volume { get; set; }

    public List<string> Tracks { get; set; } = [];
}

[KubernetesEntity(Group = "example.com", ApiVersion = "v1", Kind = "Lamp")]
internal sealed class V1Lamp : Entity
{
    public LampSpec? Spec { get; set; }
}

internal sealed record LampSpec(Colour Colour, string? Label = null, int? Timer = null);

internal enum Colour
{
    WarmWhite,
}

internal sealed class LampConfiguration
{
    private readonly JsonObject _fields;

    private LampConfiguration(JsonObject fields) => _fields = fields;

    public static LampConfiguration FromManifest(JsonObject manifest) => new(manifest);

    public JsonObject ToManifest() => _fields;
}

/// <summary>Its reader quotes the value that it refuses, as many do.</summary>
internal sealed class Unfit
{
    private readonly JsonObject _fields = [];

    public static Unfit FromManifest(JsonObject manifest) => throw new FormatException($"{manifest["data"]} is no number.");

    public JsonObject ToManifest() => _fields;
}
