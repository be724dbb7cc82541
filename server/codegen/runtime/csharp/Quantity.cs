using System.Globalization;
using System.Text.Json;
using System.Text.Json.Nodes;

namespace Generated;

/// <summary>An amount, such as "500m", "2Gi" or 4, as it was written.</summary>
public sealed record Quantity
{
    private Quantity(object value) => Value = value;

    /// <summary>A string or a decimal.</summary>
    public object Value { get; }

    /// <summary>A plain number.</summary>
    public static implicit operator Quantity(decimal value) => new((object)value);

    /// <summary>Text, with or without a suffix. Null stays null, and so leaves a field unset.</summary>
    [return: System.Diagnostics.CodeAnalysis.NotNullIfNotNull(nameof(value))]
    public static implicit operator Quantity?(string? value) => value is null ? null : new((object)value);

    /// <inheritdoc/>
    public override string ToString() => string.Format(CultureInfo.InvariantCulture, "{0}", Value);

    internal static Quantity FromJson(JsonNode json) =>
        new(json.GetValueKind() == JsonValueKind.String ? json.ToString() : (object)json.Deserialize<decimal>());
}
