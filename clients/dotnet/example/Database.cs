using System.Text.Json;

namespace DatabaseOperator;

/// <summary>The resource of examples/database-crd.yaml, as far as the operator reads it.</summary>
internal sealed record Database(string ApiVersion, string Kind, Metadata Metadata, DatabaseSpec Spec)
{
    public static JsonSerializerOptions Json { get; } = new(JsonSerializerDefaults.Web);
}

internal sealed record Metadata(
    string Name, string Namespace, string? Uid = null, long? Generation = null, DateTimeOffset? DeletionTimestamp = null);

internal sealed record DatabaseSpec(string Size, string Version, int Replicas = 1, string? Host = null);

internal sealed record DatabaseList(IReadOnlyList<Database> Items);
