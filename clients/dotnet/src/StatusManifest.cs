using System.Text.Json.Nodes;
using Applyd.V1;

namespace Applyd;

/// <summary>Builds an object that holds nothing but a resource's identity and status.</summary>
internal static class StatusManifest
{
    public static JsonObject Build(ObjectCodec codec, object resource, IEnumerable<object>? conditions, object? status)
    {
        ArgumentNullException.ThrowIfNull(resource);
        if (conditions is null && status is null)
        {
            throw new ArgumentException("Give conditions, a status or both. An empty status removes all that this manager has set.");
        }

        var tree = resource is ObjectRef ? null : codec.Tree(resource);
        var fields = status is null ? [] : codec.Tree(status);
        SetConditions(fields, (conditions ?? []).Select(codec.Tree));
        if (tree?["metadata"]?["generation"] is { } generation)
        {
            foreach (var condition in ConditionsIn(fields))
            {
                condition["observedGeneration"] ??= generation.DeepClone();
            }
        }

        var manifest = Identity(tree is null ? (ObjectRef)resource : ObjectCodec.Reference(tree));
        manifest["status"] = fields;
        return manifest;
    }

    // A status that was read from the cluster may hold an older condition of the same type, whose place the new one takes.
    private static void SetConditions(JsonObject status, IEnumerable<JsonObject> conditions)
    {
        var latest = ConditionsIn(status).Concat(conditions).GroupBy(TypeOf).Select(namesakes => namesakes.Last().DeepClone()).ToArray();
        // An empty list would be a claim to the field.
        if (latest.Length > 0)
        {
            status["conditions"] = new JsonArray(latest);
        }
    }

    private static IEnumerable<JsonObject> ConditionsIn(JsonObject status) =>
        (status["conditions"] as JsonArray ?? []).OfType<JsonObject>();

    private static string? TypeOf(JsonObject condition) => condition["type"]?.ToString();

    private static JsonObject Identity(ObjectRef named)
    {
        var metadata = new JsonObject { ["name"] = named.Name };
        foreach (var (key, value) in new[] { ("namespace", named.Namespace), ("uid", named.Uid) })
        {
            if (value.Length > 0)
            {
                metadata[key] = value;
            }
        }

        return new() { ["apiVersion"] = named.ApiVersion, ["kind"] = named.Kind, ["metadata"] = metadata };
    }
}
