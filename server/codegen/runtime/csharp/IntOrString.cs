using System.Globalization;
using System.Text.Json;
using System.Text.Json.Nodes;

namespace Generated;

/// <summary>An integer or a string, such as the port 8080 or "http". 80 and "80" differ.</summary>
public sealed record IntOrString
{
    private IntOrString(object value) => Value = value;

    /// <summary>A long or a string.</summary>
    public object Value { get; }

    /// <summary>An integer.</summary>
    public static implicit operator IntOrString(long value) => new((object)value);

    /// <summary>A string. Null stays null, and so leaves a field unset.</summary>
    [return: System.Diagnostics.CodeAnalysis.NotNullIfNotNull(nameof(value))]
    public static implicit operator IntOrString?(string? value) => value is null ? null : new((object)value);

    /// <inheritdoc/>
    public override string ToString() => string.Format(CultureInfo.InvariantCulture, "{0}", Value);

    internal static IntOrString FromJson(JsonNode json) =>
        new(json.GetValueKind() == JsonValueKind.String ? json.ToString() : (object)json.Deserialize<long>());
}
