using System.Text.Encodings.Web;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;
using System.Text.RegularExpressions;
using Applyd.V1;

namespace Applyd;

/// <summary>Turns the caller's objects into the text that the sidecar takes, and back.</summary>
internal sealed partial class ObjectCodec
{
    // Above the sidecar's limit, so that the sidecar is the one to refuse, and managedFields fit too.
    private const int MaxDepth = 256;

    private static readonly JsonSerializerOptions Conventions = new()
    {
        PropertyNamingPolicy = JsonNamingPolicy.CamelCase,
        Converters = { new JsonStringEnumConverter() },
    };

    private readonly JsonSerializerOptions _json;

    public ObjectCodec(JsonSerializerOptions? json)
    {
        _json = new(json ?? Conventions)
        {
            DefaultIgnoreCondition = JsonIgnoreCondition.WhenWritingNull,
            // The text never reaches a web page, and escapes would count against the call's size limit.
            Encoder = JavaScriptEncoder.UnsafeRelaxedJsonEscaping,
            MaxDepth = MaxDepth,
        };
        _json.Converters.Insert(0, new ApplyConfigurationConverter());
    }

    public static ObjectCodec Default { get; } = new(null);

    /// <summary>Any value as text. Text goes as it is.</summary>
    public string ValueText(object value)
    {
        var text = value as string ?? JsonSerializer.Serialize(value, value.GetType(), _json);
        // Protobuf and the serializer would both put U+FFFD in its place, without a word.
        return (value is string ? LoneSurrogate() : ReplacedSurrogate()).IsMatch(text)
            ? throw new ArgumentException("A string holds half of a surrogate pair, which UTF-8 cannot carry.")
            : text;
    }

    /// <summary>A Kubernetes object as text, with its apiVersion and kind. Text goes as it is.</summary>
    public string ObjectText(object value) => ValueText(value is string ? value : Tree(value));

    /// <summary>A map as a tree of its own, which the caller may change.</summary>
    public JsonObject Tree(object value)
    {
        var text = ValueText(value);
        JsonNode? node;
        try
        {
            node = JsonNode.Parse(text.TrimStart('\uFEFF'), documentOptions: new() { MaxDepth = MaxDepth });
        }
        catch (JsonException)
        {
            // The parser's message can quote the text, which may be a Secret.
            throw new ArgumentException("Text must be JSON here, not YAML. Pass a model, a dictionary or an ObjectRef instead.");
        }

        var tree = node as JsonObject ?? throw new ArgumentException(
            $"A {value.GetType().Name} is not one object. Spread a collection into the list: [.. objects].");
        FillType(tree, value.GetType());
        return tree;
    }

    /// <summary>Names an object. Its resourceVersion stays out, since a cached object's is soon stale.</summary>
    public ObjectRef Reference(object value) => value as ObjectRef ?? Reference(Tree(value));

    public static ObjectRef Reference(JsonObject tree) => new()
    {
        ApiVersion = Field(tree, "apiVersion"),
        Kind = Field(tree, "kind"),
        Namespace = Field(tree["metadata"], "namespace"),
        Name = Field(tree["metadata"], "name"),
        Uid = Field(tree["metadata"], "uid"),
    };

    /// <summary>Names an object, with the resourceVersion at which it was read.</summary>
    public ObjectRef VersionedReference(object value)
    {
        if (value is ObjectRef given)
        {
            return given;
        }

        var tree = Tree(value);
        var named = Reference(tree);
        named.ResourceVersion = Field(tree["metadata"], "resourceVersion");
        return named;
    }

    /// <summary>0 for an object that has none, or is only named.</summary>
    public long Generation(object value) =>
        value is not ObjectRef && long.TryParse(Field(Tree(value)["metadata"], "generation"), out var generation) ? generation : 0;

    public T Read<T>(string json) => (T)Read(json, typeof(T));

    /// <summary>A deep copy, of the value's own type even if it is passed as a base type.</summary>
    public T Copy<T>(T value)
        where T : class => (T)Read(ValueText(value), value.GetType());

    public T ReadLive<T>(ObjectResult result, string option) => result.ObjectJson.Length > 0
        ? Read<T>(result.ObjectJson)
        : throw new InvalidOperationException(
            $"The result for {result.Object.Kind} {result.Object.Name} holds no object. It needs {option}, and an object that exists.");

    private object Read(string json, Type type)
    {
        try
        {
            return type == typeof(string) ? json : JsonSerializer.Deserialize(json, type, _json) ?? throw new JsonException();
        }
        catch (Exception unfit) when (unfit is not NotSupportedException)
        {
            // Converters quote the value that they stumble on, and it may be a secret.
            throw new JsonException($"The object does not fit {type.Name} ({unfit.GetType().Name}).");
        }
    }

    [GeneratedRegex(@"[\uD800-\uDBFF](?![\uDC00-\uDFFF])|(?<![\uD800-\uDBFF])[\uDC00-\uDFFF]")]
    private static partial Regex LoneSurrogate();

    // The serializer escapes U+FFFD only where it stands in for something else. The backslash must not be escaped itself.
    [GeneratedRegex(@"\\uFFFD(?<=[^\\](?:\\\\)*\\uFFFD)")]
    private static partial Regex ReplacedSurrogate();

    private static string Field(JsonNode? parent, string name) => (parent as JsonObject)?[name]?.ToString() ?? "";

    // KubernetesClient and KubeOps leave apiVersion and kind null. Their attribute is found by name, to depend on neither.
    private static void FillType(JsonObject tree, Type type)
    {
        var entity = type.GetCustomAttributes(inherit: true)
            .FirstOrDefault(attribute => attribute.GetType().Name == "KubernetesEntityAttribute");
        if (entity is null)
        {
            return;
        }

        string? Named(string property) =>
            entity.GetType().GetProperty(property)?.GetValue(entity) is string { Length: > 0 } text ? text : null;

        // The defaults are those with which KubeOps writes an entity's CRD.
        if (Field(tree, "apiVersion").Length == 0)
        {
            var version = Named("ApiVersion") ?? "v1";
            tree["apiVersion"] = Named("Group") is { } group ? $"{group}/{version}" : version;
        }

        if (Field(tree, "kind").Length == 0)
        {
            tree["kind"] = Named("Kind") ?? type.Name;
        }
    }
}
