using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Text.Json;
using System.Text.Json.Nodes;

namespace Generated;

/// <summary>
/// A part of an object, which holds only the fields that were set. A property is null while its field is unset,
/// and setting it to null unsets the field.
/// </summary>
public abstract class ApplyConfiguration
{
    // A field stays JSON until its property is read, so what nobody reads is kept as it came.
    private readonly Dictionary<string, object?> _fields = new();

    /// <summary>Starts with no field set.</summary>
    protected ApplyConfiguration()
    {
    }

    /// <summary>Starts a whole object.</summary>
    protected ApplyConfiguration(string apiVersion, string kind)
    {
        _fields["apiVersion"] = apiVersion;
        _fields["kind"] = kind;
    }

    /// <summary>A copy of what was set.</summary>
    public JsonObject ToManifest()
    {
        lock (_fields)
        {
            return ToJson(_fields)!.AsObject();
        }
    }

    /// <summary>Whether the field of this name in JSON is set, if only to null.</summary>
    public bool HasField(string name) => _fields.ContainsKey(name);

    /// <summary>A copy of any field, declared or not.</summary>
    public JsonNode? GetField(string name) => ToJson(_fields.GetValueOrDefault(name));

    /// <summary>Sets any field, declared or not, to a copy of the value. Here null is JSON's null.</summary>
    public void SetField(string name, JsonNode? value) => _fields[name] = value?.DeepClone();

    /// <summary>Unsets any field, declared or not.</summary>
    public void RemoveField(string name) => _fields.Remove(name);

    /// <summary>Names the fields that are set. Their values may be secret.</summary>
    public override string ToString() => $"{GetType().Name}({string.Join(", ", _fields.Keys)})";

    /// <summary>Reads a manifest, unless it is of another kind or version.</summary>
    protected static T LoadManifest<T>(JsonObject manifest)
        where T : ApplyConfiguration, new()
    {
        var result = new T();
        foreach (var (name, value) in manifest)
        {
            if (!result._fields.TryGetValue(name, out var identity))
            {
                result.SetField(name, value);
            }
            else if (value is not null && !identity!.Equals(value.ToString()))
            {
                throw new ArgumentException($"{typeof(T).Name} needs the {name} {identity}.", nameof(manifest));
            }
        }

        return result;
    }

    /// <summary>Gets a declared field.</summary>
    protected T? ReadField<T>(string name)
    {
        lock (_fields)
        {
            var stored = _fields.GetValueOrDefault(name);
            if (stored is null or T)
            {
                return (T?)stored;
            }

            try
            {
                var typed = FromJson((JsonNode)stored, typeof(T));
                if (typed is ApplyConfiguration or ICollection)
                {
                    // The caller may change it.
                    _fields[name] = typed;
                }

                return (T?)typed;
            }
            catch (Exception unfit) when (unfit is JsonException or InvalidOperationException or ArgumentException)
            {
                throw new InvalidOperationException($"{GetType().Name}.{name} holds a value of another type.");
            }
        }
    }

    /// <summary>Sets or unsets a declared field.</summary>
    protected void WriteField(string name, object? value)
    {
        if (value is null)
        {
            _fields.Remove(name);
        }
        else
        {
            _fields[name] = value;
        }
    }

    /// <summary>Whether a field is set to JSON's null.</summary>
    protected bool HoldsNull(string name) => _fields.TryGetValue(name, out var value) && value is null;

    /// <summary>Sets a field to JSON's null, or unsets it if it is null.</summary>
    protected void WriteNull(string name, bool isNull)
    {
        if (isNull)
        {
            _fields[name] = null;
        }
        else if (HoldsNull(name))
        {
            _fields.Remove(name);
        }
    }

    private static JsonNode? ToJson(object? value) => value switch
    {
        null => null,
        JsonNode json => json.DeepClone(),
        ApplyConfiguration nested => nested.ToManifest(),
        IntOrString either => ToJson(either.Value),
        Quantity quantity => ToJson(quantity.Value),
        IDictionary map => new JsonObject(map.Keys.Cast<string>().Select(key => KeyValuePair.Create(key, ToJson(map[key])))),
        IList list => new JsonArray(list.Cast<object?>().Select(ToJson).ToArray()),
        _ => JsonSerializer.SerializeToNode(value),
    };

    private static object? FromJson(JsonNode? json, Type declared)
    {
        var type = Nullable.GetUnderlyingType(declared) ?? declared;
        if (json is null || type.IsInstanceOfType(json))
        {
            return json;
        }

        if (type == typeof(IntOrString))
        {
            return IntOrString.FromJson(json);
        }

        if (type == typeof(Quantity))
        {
            return Quantity.FromJson(json);
        }

        return type.IsGenericType || type.IsSubclassOf(typeof(ApplyConfiguration))
            ? Fill(Activator.CreateInstance(type)!, json)
            : json.Deserialize(type);
    }

    private static object Fill(object empty, JsonNode json)
    {
        var elementType = empty.GetType().GenericTypeArguments.LastOrDefault(typeof(JsonNode));
        if (empty is IList list)
        {
            foreach (var item in json.AsArray())
            {
                list.Add(FromJson(item, elementType));
            }

            return list;
        }

        // Inside another object, apiVersion and kind are there only if they were there.
        var map = empty is ApplyConfiguration nested ? nested._fields : (IDictionary)empty;
        map.Clear();
        foreach (var (name, value) in json.AsObject())
        {
            map[name] = FromJson(value, elementType);
        }

        return empty;
    }
}
