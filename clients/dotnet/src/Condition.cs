using System.Text.Json.Serialization;

namespace Applyd;

/// <summary>A status condition. The sidecar keeps its lastTransitionTime.</summary>
/// <param name="Type">Such as "Ready".</param>
/// <param name="Status">"True", "False" or "Unknown".</param>
/// <param name="Reason">One word in CamelCase.</param>
/// <param name="Message">The details, for people.</param>
public sealed record Condition(
    [property: JsonPropertyName("type")] string Type,
    [property: JsonPropertyName("status")] string Status,
    [property: JsonPropertyName("reason")] string Reason,
    [property: JsonPropertyName("message")] string Message = "");
