using System.Text.Json;
using System.Text.Json.Serialization;

namespace Applyd.Tests;

/// <summary>How models, maps and text reach the cluster, and come back.</summary>
internal sealed class ModelTests(Scene scene)
{
    private IApplydClient Client => scene.Cluster.Client;

    private ObjectMeta Sample => new("sample", scene.Namespace);

    public async Task an_entity_gets_its_type_from_its_attribute_and_comes_back_as_itself()
    {
        var secret = new V1Secret { Metadata = Sample, Data = new() { ["API_Key"] = [0, 255] } };

        var live = (await Client.ApplyAsync([secret], new() { ReturnObjects = true })).ObjectAs<V1Secret>("Secret", "sample");

        Equal(("v1", "Secret"), (live.ApiVersion, live.Kind));
        Sequence<byte>([0, 255], live.Data!["API_Key"]);
        Equal(null, secret.Kind);
    }

    public async Task an_entity_can_be_an_owner()
    {
        await ApplyCaseAsync("user", "serializer-zero-values/1-crd.yaml", "serializer-zero-values/2-user.yaml");
        var owner = (await scene.LiveAsync(new Playlist { Metadata = Sample }))["metadata"]!["uid"]!.ToString();

        await Client.ApplyAsync([scene.ConfigMap()], new() { Owner = new Playlist { Metadata = Sample with { Uid = owner } } });

        var reference = (await scene.LiveAsync(scene.ConfigMap()))["metadata"]!["ownerReferences"]![0]!;
        Equal($"example.com/v1 Playlist {owner} true", $"{reference["apiVersion"]} {reference["kind"]} {reference["uid"]} {reference["controller"]}");
    }

    public async Task zeros_and_empty_lists_are_real_values()
    {
        await ApplyCaseAsync("user", "serializer-zero-values/1-crd.yaml", "serializer-zero-values/2-user.yaml");

        var failure = await Fails(ErrorKind.Conflict, () => Client.ApplyAsync([new Playlist { Metadata = Sample }]));

        Sequence([".spec.tracks []", ".spec.volume 0"], failure.Outcome.Conflicts.Select(c => $"{c.Path} {c.WantedJson}").Order());
    }

    public async Task adding_a_finalizer_leaves_the_spec_alone()
    {
        await ApplyCaseAsync("user", "serializer-zero-values/1-crd.yaml", "serializer-zero-values/2-user.yaml");
        Entity withZeros = new Playlist { Metadata = Sample };

        await Client.EditAsync(withZeros, playlist => playlist.Metadata.Finalizers = ["example.com/tidy"]);

        var live = await scene.LiveAsync(withZeros);
        SameJson("""["example.com/tidy"]""", live["metadata"]!["finalizers"]);
        SameJson("""{"volume": 7, "tracks": ["intro", "outro"]}""", live["spec"]);
    }

    public async Task a_model_loses_its_nulls()
    {
        await ApplyCaseAsync("user", "serializer-nulls/1-crd.yaml");
        var lamp = new V1Lamp { Metadata = Sample, Spec = new(Colour.WarmWhite) };

        await Client.ApplyAsync([lamp]);

        SameJson("""{"colour": "WarmWhite", "timer": 30}""", (await scene.LiveAsync(lamp))["spec"]);
    }

    public async Task text_maps_and_apply_configurations_keep_their_nulls()
    {
        await ApplyCaseAsync("user", "serializer-nulls/1-crd.yaml");
        var text = Scene.Read("serializer-nulls/2-custom-nulls.json");
        var map = JsonSerializer.Deserialize<Dictionary<string, object>>(text)!;
        map["spec"] = new Dictionary<string, object?> { ["colour"] = "red", ["label"] = null, ["timer"] = null };
        object[] forms = [text, map, JsonNode.Parse(text)!, LampConfiguration.FromManifest(JsonNode.Parse(text)!.AsObject())];

        foreach (var form in forms)
        {
            var outcome = await Client.ApplyAsync([form], new() { Namespace = scene.Namespace, DryRun = true, ReturnObjects = true });
            SameJson("""{"colour": "red", "timer": null}""", outcome.ObjectAs<LampConfiguration>("Lamp", "sample").ToManifest()["spec"]);
        }
    }

    public async Task the_serializer_hook_writes_and_reads_models()
    {
        await ApplyCaseAsync("user", "serializer-nulls/1-crd.yaml");
        var json = new JsonSerializerOptions(JsonSerializerDefaults.Web) { Converters = { new JsonStringEnumConverter(JsonNamingPolicy.KebabCaseLower) } };
        using var client = new ApplydClient(new() { Endpoint = scene.Cluster.Endpoint, FieldManager = "test", SerializerOptions = json });
        var lamp = new V1Lamp { Metadata = Sample, Spec = new(Colour.WarmWhite) };

        var outcome = await client.ApplyAsync([lamp], new() { ReturnObjects = true });

        SameJson("""{"colour": "warm-white", "timer": 30}""", (await scene.LiveAsync(lamp))["spec"]);
        Equal(new LampSpec(Colour.WarmWhite, Timer: 30), outcome.ObjectAs<V1Lamp>("Lamp", "sample").Spec);
    }

    public async Task awkward_characters_are_stored_exactly()
    {
        (string File, string Text)[] cases =
            [("1-surrogate-pair", "🚀"), ("2-escaped-slash", "a/b"), ("3-raw-del", "a\u007fb"), ("4-raw-next-line", "a\u0085b")];
        foreach (var (file, text) in cases)
        {
            var fromText = await ApplyCaseAsync("test", $"json-escapes/{file}.json");
            await Client.ApplyAsync([scene.ConfigMap(text)]);

            Equal(text, (string?)(await scene.LiveAsync(fromText.Results[0].Object))["data"]!["text"]);
            Equal(text, (string?)(await scene.LiveAsync(scene.ConfigMap()))["data"]!["colour"]);
        }
    }

    public async Task half_a_surrogate_pair_is_refused_and_its_lookalikes_are_stored()
    {
        const string Lookalikes = "\uFFFD \\uFFFD \\\\uFFFD 🚀";
        object[] broken = [scene.ConfigMap("a\ud83d"), scene.ConfigMap("\\\ude80"), new { data = "\ud83d!" }, "data: \ud83d", "data: \ude80"];

        foreach (var form in broken)
        {
            Contains("surrogate", (await Throws<ArgumentException>(() => Client.ApplyAsync([form]))).Message);
        }

        await Client.ApplyAsync([scene.ConfigMap(Lookalikes)]);
        Equal(Lookalikes, (string?)(await scene.LiveAsync(scene.ConfigMap()))["data"]!["colour"]);
    }

    public async Task json_text_with_a_byte_order_mark_names_an_object()
    {
        var text = "\uFEFF" + scene.ConfigMap().ToJsonString();

        await Client.ApplyAsync([text]);

        SameJson("""{"colour": "blue"}""", (await scene.LiveAsync(text))["data"]);
    }

    public async Task a_secret_shows_in_no_ToString_or_error()
    {
        var secret = scene.Object("v1", "Secret", "login", """{"data": {"password": "aHVudGVyMg=="}}""");
        var outcome = await Client.ApplyAsync([secret], new() { ReturnObjects = true });
        Contains("aHVudGVyMg", outcome.ObjectAs<string>("Secret", "login"));
        secret["data"]!["password"] = "b3RoZXI=";

        object[] shown =
        [
            outcome,
            new ApplyResponse { Result = outcome.Results[0] },
            new ExtractResponse { ObjectJson = outcome.Results[0].ObjectJson },
            new Item(outcome.Results[0].ObjectJson),
            await Fails(ErrorKind.Conflict, () => Client.ApplyAsync([secret], new() { FieldManager = "other" })),
            await Throws<JsonException>(() => Task.FromResult(outcome.ObjectAs<Unfit>("Secret", "login"))),
            await Throws<ArgumentException>(() => Client.ExtractAsync("token: aHVudGVyMg==")),
        ];

        Sequence([], shown.Where(value => $"{value}".Contains("aHVudGVyMg")));
    }

    public async Task what_is_no_object_gets_a_clear_error()
    {
        Contains("Spread", (await Throws<ArgumentException>(() => Client.ApplyAsync([new List<object> { scene.ConfigMap() }]))).Message);
        Contains("ObjectRef", (await Throws<ArgumentException>(() => Client.ApplyAsync([new ObjectRef()]))).Message);
        Contains("conditions", (await Throws<ArgumentException>(() => Client.ApplyStatusAsync(scene.ConfigMap()))).Message);

        var refusal = await Fails(ErrorKind.Invalid, () => Client.ApplyAsync([new Item("kind: [") { Source = "broken.yaml" }]));

        Contains("broken.yaml", refusal.Message);
        That(refusal is { Retryable: false, Outcome: { Summary: null, Results: [] } });
    }

    private Task<Outcome> ApplyCaseAsync(string manager, params string[] files) =>
        Client.ApplyAsync(files.Select(Scene.Read), new() { FieldManager = manager, Namespace = scene.Namespace });
}
