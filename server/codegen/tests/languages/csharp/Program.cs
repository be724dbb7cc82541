using System;
using System.Collections;
using System.Linq;
using System.Reflection;
using System.Text.Json.Nodes;
using Example.Kube;
using Example.Kube.ExampleComV1;

if (args[0] == "examples")
{
    Console.WriteLine(Examples.Manifests().ToJsonString());
}

while (Console.ReadLine() is { } line)
{
    var manifest = JsonNode.Parse(line)!.AsObject();
    JsonNode result = args[0] switch
    {
        "add-finalizer" => Examples.WithFinalizer(args[1]).ToManifest(),
        "mute" => Examples.Mute(Playlist.FromManifest(manifest)).ToManifest(),
        "describe" => JsonValue.Create(Describe(manifest)),
        _ => RoundTrip(manifest),
    };
    Console.WriteLine(result.ToJsonString());
}

static string Describe(JsonObject manifest)
{
    try
    {
        return Widget.FromManifest(manifest).ToString();
    }
    catch (ArgumentException refusal)
    {
        return refusal.Message;
    }
}

static JsonObject RoundTrip(JsonObject manifest)
{
    var type = typeof(Widget).Assembly.GetTypes().Single(type => type.Name == (string?)manifest["kind"]);
    var typed = (ApplyConfiguration)type.GetMethod("FromManifest")!.Invoke(null, [manifest])!;
    return new() { ["rebuilt"] = ((ApplyConfiguration)Rebuild(typed)!).ToManifest(), ["kept"] = typed.ToManifest() };
}

static object? Rebuild(object? value)
{
    if (value is not (IList or IDictionary or ApplyConfiguration))
    {
        return value;
    }

    var copy = Activator.CreateInstance(value.GetType());
    if (value is IList list)
    {
        foreach (var item in list)
        {
            ((IList)copy!).Add(Rebuild(item));
        }
    }
    else if (value is IDictionary map)
    {
        foreach (DictionaryEntry entry in map)
        {
            ((IDictionary)copy!).Add(entry.Key, Rebuild(entry.Value));
        }
    }
    else
    {
        foreach (var property in value.GetType().GetProperties())
        {
            property.SetValue(copy, Rebuild(GetIfItFits(property, value)));
        }
    }

    return copy;
}

static object? GetIfItFits(PropertyInfo property, object value)
{
    try
    {
        return property.GetValue(value);
    }
    catch (TargetInvocationException failure) when (failure.InnerException!.Message.EndsWith("another type."))
    {
        return null;
    }
}
