using System.Diagnostics;

namespace Applyd.Tests;

/// <summary>The scenarios of clients/README.md, which every client passes under these names.</summary>
internal sealed class ContractTests(Scene scene)
{
    private static readonly ApplyOptions AsOther = new() { FieldManager = "other" };

    private IApplydClient Client => scene.Cluster.Client;

    public async Task create()
    {
        var outcome = await Gives(ResultAction.Created, Client.ApplyAsync([scene.ConfigMap(), null, new Item(null)]));

        That(outcome.Ready && outcome.RetryAfter is null);
        Sequence([new Condition("Ready", "True", "Ready")], outcome.Conditions());
        SameJson("""{"colour": "blue"}""", (await scene.LiveAsync(scene.ConfigMap()))["data"]);
    }

    public async Task no_op()
    {
        var first = await Client.ApplyAsync([scene.ConfigMap()]);

        var second = await Gives(ResultAction.Unchanged, Client.ApplyAsync([scene.ConfigMap()]));

        Equal(first.Results[0].Object.ResourceVersion, second.Results[0].Object.ResourceVersion);
        Equal(0, second.Diffs.Count);
    }

    public async Task conflict()
    {
        await Client.ApplyAsync([scene.ConfigMap("red")], AsOther);

        var failure = await Fails(ErrorKind.Conflict, () => Client.ApplyAsync([scene.ConfigMap(), scene.ConfigMap(name: "bystander")]));

        That(!failure.Retryable);
        Sequence([".data.colour"], failure.Paths);
        var conflict = failure.Outcome.Conflicts.Single();
        Equal(("other", "\"red\"", "\"blue\"", Resolution.Blocked), (conflict.Manager.Name, conflict.LiveJson, conflict.WantedJson, conflict.Resolution));
        Equal(ResultAction.Created, failure.Outcome.Result("ConfigMap", "bystander").Action);
        That(failure.Outcome.Conditions() is [{ Status: "False", Reason: "Conflict", Message.Length: > 0 }]);
    }

    public async Task force()
    {
        await Client.ApplyAsync([scene.ConfigMap("red")], AsOther);

        var outcome = await Gives(ResultAction.Configured, Client.ApplyAsync([scene.ConfigMap()], new() { Force = true }));

        Equal(Resolution.Forced, outcome.Conflicts.Single().Resolution);
        SameJson("""{"colour": "blue"}""", (await scene.LiveAsync(scene.ConfigMap()))["data"]);
    }

    public async Task dry_run()
    {
        await Client.ApplyAsync([scene.ConfigMap("red")]);

        var outcome = await Gives(ResultAction.Configured, Client.ApplyAsync([scene.ConfigMap()], new() { DryRun = true }));

        var change = outcome.Diffs.Single().Changes.Single();
        Equal((".data.colour", "\"red\"", "\"blue\""), (change.Path, change.BeforeJson, change.AfterJson));
        SameJson("""{"colour": "red"}""", (await scene.LiveAsync(scene.ConfigMap()))["data"]);
    }

    public async Task immutable()
    {
        var frozen = scene.ConfigMap("red");
        frozen["immutable"] = true;
        await Client.ApplyAsync([frozen]);
        frozen["data"]!["colour"] = "blue";

        var failure = await Fails(ErrorKind.Immutable, () => Client.ApplyAsync([frozen]));

        That(!failure.Retryable);
        await Gives(ResultAction.Recreated, Client.ApplyAsync([new Item(frozen) { Recreate = true }]));
    }

    public async Task prune()
    {
        var options = new ApplyOptions { Owner = await scene.CreateDatabaseAsync(), Prune = true };
        var (dropped, retained) = (scene.ConfigMap(name: "dropped"), scene.ConfigMap(name: "retained"));
        await Client.ApplyAsync([scene.ConfigMap(), dropped, new Item(retained) { Retain = true }], options);

        var outcome = await Client.ApplyAsync([scene.ConfigMap()], options);

        Equal(ResultAction.Deleted, outcome.Result("ConfigMap", "dropped").Action);
        await scene.IsAbsentAsync(dropped);
        Equal(null, (await scene.LiveAsync(retained))["metadata"]!["ownerReferences"]);
        Equal("orders", (string?)(await scene.LiveAsync(scene.ConfigMap()))["metadata"]!["ownerReferences"]![0]!["name"]);
    }

    public async Task finalize()
    {
        var (owner, role) = await OwnerOfARoleAsync();
        await Client.DeleteAsync([scene.Object("example.com/v1", "Database", "orders")]);
        await Gives(ResultAction.Deleted, Client.FinalizeAsync(owner, new() { DryRun = true }));
        Equal(0, (await Client.FinalizeAsync(owner, new() { FieldManager = "other" })).Results.Count);

        await Gives(ResultAction.Deleted, Client.FinalizeAsync(owner));

        That((await Client.FinalizeAsync(owner)).Ready);
        await scene.IsAbsentAsync(role);
    }

    public async Task finalize_after_orphaning()
    {
        var (owner, role) = await OwnerOfARoleAsync();
        await Client.DeleteAsync([scene.Object("example.com/v1", "Database", "orders")], new() { OrphanDependents = true });

        var outcome = await Client.FinalizeAsync(owner);

        That(outcome is { Ready: true, Summary.Deleted: 0 });
        Equal(null, (await scene.LiveAsync(role))["metadata"]!["deletionTimestamp"]);
    }

    public async Task unknown_feature()
    {
        var refusal = await Fails(
            ErrorKind.Unsupported, () => Client.ApplyAsync([scene.ConfigMap()], new() { RequiredFeatures = ["finalize", "teleport"] }));

        That(!refusal.Retryable);
        Contains("teleport", refusal.Message);
        await Gives(ResultAction.Created, Client.ApplyAsync([scene.ConfigMap()], new() { RequiredFeatures = ["finalize"] }));
    }

    public async Task older_generation()
    {
        var older = await scene.CreateDatabaseAsync();
        var newer = await scene.CreateDatabaseAsync("""{"size": "1Gi", "version": "18"}""");
        await Client.ApplyAsync([scene.ConfigMap("new")], new() { Owner = newer, Prune = true });

        await Fails(ErrorKind.Stale, () => Client.ApplyAsync([scene.ConfigMap("old")], new() { Owner = older, Prune = true }));

        SameJson("""{"colour": "new"}""", (await scene.LiveAsync(scene.ConfigMap()))["data"]);
    }

    public async Task two_calls()
    {
        var database = await scene.CreateDatabaseAsync();
        var secret = scene.Object("v1", "Secret", "login", """{"stringData": {"password": "a"}}""");

        foreach (var action in new[] { ResultAction.Created, ResultAction.Unchanged })
        {
            await Gives(action, Client.ApplyAsync([secret], new() { Owner = database, Prune = true, SetName = "login", Wait = TimeSpan.FromMinutes(2) }));
            await Gives(action, Client.ApplyAsync([scene.Deployment()], new() { Owner = database, Prune = true, SetName = "web" }));
        }
    }

    public async Task status()
    {
        var stale = await scene.CreateDatabaseAsync();
        await Client.PatchAsync(stale, Patch.Merge(new { spec = new { version = "18" } }));
        Condition[] conditions = [new("Ready", "False", "Progressing", "Starting")];

        await Gives(ResultAction.Configured, Client.ApplyStatusAsync(stale, conditions, new { observedGeneration = 1 }));

        var live = await scene.LiveAsync(stale);
        Equal("18", (string?)live["spec"]!["version"]);
        That(live["status"]!["conditions"]![0]!.AsObject().Remove("lastTransitionTime"));
        SameJson("""
            {"observedGeneration": 1, "conditions": [
              {"type": "Ready", "status": "False", "reason": "Progressing", "message": "Starting", "observedGeneration": 1}]}
            """, live["status"]);
        await Gives(ResultAction.Unchanged, Client.ApplyStatusAsync(stale, conditions, new { observedGeneration = 1 }));
    }

    public async Task patch()
    {
        var target = scene.ConfigMap();
        await Client.ApplyAsync([target]);

        await Client.PatchAsync(target, Patch.Merge(new { data = new Dictionary<string, string?> { ["colour"] = null, ["a"] = "1" } }));
        await Client.PatchAsync(target, Patch.Json(new[] { new { op = "add", path = "/data/b", value = "2" } }));
        var read = (await Client.PatchAsync(target, Patch.Strategic("data: {c: '3'}"), new() { ReturnObject = true })).ObjectAs<JsonObject>();
        var edited = await Client.EditAsync(read, copy => copy["data"]!["d"] = "4", new() { ReturnObject = true });

        Equal(ResultAction.Configured, edited.Result.Action);
        SameJson("""{"a": "1", "b": "2", "c": "3", "d": "4"}""", edited.ObjectAs<JsonObject>()["data"]);
        Equal(null, read["data"]!["d"]);
        await Fails(ErrorKind.NotFound, () => Client.PatchAsync(scene.ConfigMap(name: "absent"), Patch.Merge("{}")));
    }

    public async Task extract()
    {
        await Client.ApplyAsync([scene.ConfigMap()]);
        await Client.ApplyAsync([scene.Object("v1", "ConfigMap", "settings", """{"data": {"size": "big"}}""")], AsOther);

        var extracted = await Client.ExtractAsync(scene.ConfigMap());

        SameJson("""{"colour": "blue"}""", extracted.ObjectAs<JsonObject>()["data"]);
        Equal("other", extracted.Owners.Single(field => field.Path == ".data.size").Manager.Name);
        await Gives(ResultAction.Unchanged, Client.ApplyAsync([extracted.ObjectAs<JsonObject>()]));
    }

    public async Task emoji_and_64_bit_integers()
    {
        const long BeyondDoubles = (1L << 53) + 1;
        var deployment = scene.Deployment();
        deployment["spec"]!["template"]!["spec"]!["terminationGracePeriodSeconds"] = BeyondDoubles;

        var outcome = await Client.ApplyAsync([scene.ConfigMap("🚀 größer"), deployment], new() { ReturnObjects = true });

        Equal("🚀 größer", (string?)outcome.ObjectAs<JsonObject>("ConfigMap", "settings")["data"]!["colour"]);
        Equal(BeyondDoubles, (long?)outcome.ObjectAs<JsonObject>("Deployment", "web")["spec"]!["template"]!["spec"]!["terminationGracePeriodSeconds"]);
    }

    public async Task five_megabyte_bundle()
    {
        var filling = new string('x', 512 * 1024);
        var bundle = Enumerable.Range(0, 10).Select(index => scene.ConfigMap(filling, $"part-{index}"));

        var outcome = await Client.ApplyAsync(bundle, new() { ReturnObjects = true });

        Equal("10 Created; ready", outcome.ToString());
        That(outcome.Results.All(result => (string?)outcome.ObjectAs<JsonObject>(result)["data"]!["colour"] == filling));
    }

    public async Task sidecar_starts_late()
    {
        using var vacancy = new Vacancy(scene.Transport);
        using var client = vacancy.Connect();
        var call = client.ApplyAsync([$"{{apiVersion: v1, kind: Namespace, metadata: {{name: {scene.Namespace}-late}}}}"]);
        await Task.Delay(300);
        That(!call.IsCompleted);

        using var late = await vacancy.FillAsync();

        await Gives(ResultAction.Created, call);
    }

    public async Task sidecar_dies_mid_stream()
    {
        using var vacancy = new Vacancy(scene.Transport);
        using var doomed = await vacancy.FillAsync();
        using var process = Process.GetProcessById(doomed.ProcessId);
        var neverReady = (await Scene.CreateAsync(doomed, scene.Transport)).Deployment();

        var failure = await Fails(ErrorKind.Unavailable, async () =>
        {
            await foreach (var response in doomed.Client.ApplyEventsAsync([neverReady], new() { Wait = TimeSpan.FromMinutes(10) }))
            {
                if (response.Result is not null)
                {
                    process.Kill();
                }
            }
        });

        That(failure.Retryable && failure.Outcome is { Ready: false, Summary: null, Results: [{ Action: ResultAction.Created }] });
        await process.WaitForExitAsync();
        using var restarted = await vacancy.FillAsync();
        Equal((await Client.InfoAsync()).Version, (await doomed.Client.InfoAsync()).Version);
    }

    /// <summary>A Database that a finalizer holds, with a member that the garbage collector cannot remove.</summary>
    private async Task<(JsonObject Owner, object Role)> OwnerOfARoleAsync()
    {
        var owner = await scene.CreateDatabaseAsync();
        var role = new { apiVersion = "rbac.authorization.k8s.io/v1", kind = "ClusterRole", metadata = new { name = scene.Namespace } };
        await Client.PatchAsync(owner, Patch.Merge("metadata: {finalizers: [example.com/tidy]}"));
        await Client.ApplyAsync([role], new() { Owner = owner, Prune = true });
        return (owner, role);
    }
}
