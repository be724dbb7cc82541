using System.Reflection;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;

namespace Applyd;

/// <summary>
/// Writes and reads the types of <c>applyd generate</c>. They are known by their methods,
/// because they depend on no library, not even this one.
/// </summary>
internal sealed class ApplyConfigurationConverter : JsonConverterFactory
{
    public override bool CanConvert(Type typeToConvert) => Writer(typeToConvert)?.ReturnType == typeof(JsonObject);

    public override JsonConverter? CreateConverter(Type typeToConvert, JsonSerializerOptions options) =>
        (JsonConverter?)Activator.CreateInstance(typeof(Typed<>).MakeGenericType(typeToConvert));

    private static MethodInfo? Writer(Type type) =>
        type.GetMethod("ToManifest", BindingFlags.Public | BindingFlags.Instance, Type.EmptyTypes);

    private static MethodInfo? Reader(Type type) =>
        type.GetMethod("FromManifest", BindingFlags.Public | BindingFlags.Static, [typeof(JsonObject)]);

    private sealed class Typed<T> : JsonConverter<T>
    {
        private readonly MethodInfo? _writer = Writer(typeof(T));
        private readonly MethodInfo? _reader = Reader(typeof(T));

        public override void Write(Utf8JsonWriter writer, T value, JsonSerializerOptions options) =>
            JsonSerializer.Serialize(writer, (JsonObject?)Invoke(_writer, value, []), options);

        public override T? Read(ref Utf8JsonReader reader, Type typeToConvert, JsonSerializerOptions options) =>
            (T?)Invoke(_reader, null, [JsonSerializer.Deserialize<JsonObject>(ref reader, options)]);

        private static object? Invoke(MethodInfo? method, object? target, object?[] arguments) => method is null
            ? throw new NotSupportedException($"{typeof(T).Name} needs both ToManifest() and a static FromManifest(JsonObject).")
            : method.Invoke(target, BindingFlags.DoNotWrapExceptions, null, arguments, null);
    }
}
