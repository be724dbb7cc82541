using System.Text.Json.Nodes;
using Example.Kube.CoreV1;
using Example.Kube.ExampleComV1;

/// <summary>Code as a user writes it.</summary>
internal static class Examples
{
    public static JsonObject Manifests()
    {
        var unset = new WidgetSpec { Count = 1, TimerIsNull = true };
        (unset.Count, unset.Timer) = (null, null);
        var values = new WidgetSpec
        {
            Big = long.MaxValue,
            Ratio = 0.5,
            Port = "80",
            Sizes = new() { ["memory"] = "1Gi", ["cpu"] = 2 },
            Mode = WidgetSpec.ModeFast,
            Names = new() { Class = "keyword", MaxAge = "camel", MaxAge_3 = "hyphen" },
            Embedded = new Service { Spec = new() { Ports = [new() { TargetPort = 80 }] } }.ToManifest(),
        };
        var byName = WidgetSpec.FromManifest(new() { ["count"] = 2, ["timer"] = null, ["older"] = 1 });
        byName.SetField("newer", new JsonArray(byName.GetField("older")));
        byName.RemoveField("older");
        byName.Enabled = byName.TimerIsNull && byName.Count == 2 && !byName.HasField("older");
        return new()
        {
            ["nothing"] = new Widget().ToManifest(),
            ["empty"] = Manifest(new()),
            ["zeros"] = Manifest(new() { Count = 0, Enabled = false, Label = "", Tags = [], Sizes = [] }),
            ["null"] = Manifest(new() { TimerIsNull = true }),
            ["by name"] = Manifest(byName),
            ["unset again"] = Manifest(unset),
            ["values"] = Manifest(values),
        };
    }

    public static Playlist WithFinalizer(string name) =>
        new() { Metadata = new() { Name = name, Finalizers = ["example.com/tidy"] } };

    public static Playlist Mute(Playlist playlist)
    {
        playlist.Spec!.Volume -= 7;
        return playlist;
    }

    private static JsonObject Manifest(WidgetSpec spec) => new Widget { Spec = spec }.ToManifest();
}
