using Applyd.V1;

namespace Applyd;

/// <summary>
/// A patch, whose body is YAML or JSON text or any value that serializes. To remove a field with a null,
/// use text, a dictionary or a <c>JsonNode</c>: other types lose their null properties.
/// </summary>
public sealed class Patch
{
    private readonly object _body;
    private readonly Func<string, PatchRequest> _request;

    private Patch(object body, Func<string, PatchRequest> request)
    {
        ArgumentNullException.ThrowIfNull(body);
        _body = body;
        _request = request;
    }

    /// <summary>A JSON merge patch (RFC 7386).</summary>
    public static Patch Merge(object body) => new(body, text => new() { MergePatch = text });

    /// <summary>A JSON patch (RFC 6902): a list of operations.</summary>
    public static Patch Json(object body) => new(body, text => new() { JsonPatch = text });

    /// <summary>A strategic merge patch. Built-in kinds only.</summary>
    public static Patch Strategic(object body) => new(body, text => new() { StrategicMergePatch = text });

    internal PatchRequest ToRequest(ObjectCodec codec) => _request(codec.ValueText(_body));
}
