namespace Applyd.Tests;

/// <summary>The calls and options that the contract scenarios leave out.</summary>
internal sealed class OptionTests(Scene scene)
{
    private IApplydClient Client => scene.Cluster.Client;

    public async Task an_item_yields_keeps_or_takes_a_field()
    {
        await Client.ApplyAsync([scene.ConfigMap("red")], new() { FieldManager = "other" });

        var yielded = await Client.ApplyAsync([new Item(scene.ConfigMap()) { YieldFields = [".data.colour"] }]);
        await Client.ApplyAsync([new Item(scene.ConfigMap()) { KeepLive = [".data.colour"] }]);
        await Gives(ResultAction.Unchanged, Client.ApplyAsync([new Item(scene.ConfigMap()) { CreateOnly = true }]));
        var forced = await Client.ApplyAsync([new Item(scene.ConfigMap()) { ForceFields = [".data.colour"] }]);

        Equal(Resolution.Yielded, yielded.Conflicts.Single().Resolution);
        Equal((Resolution.Forced, "\"red\""), (forced.Conflicts.Single().Resolution, forced.Conflicts.Single().LiveJson));
    }

    public async Task drift_is_reported_and_migration_removes_it()
    {
        await Client.ApplyAsync([scene.ConfigMap()]);
        await Client.PatchAsync(scene.ConfigMap(), Patch.Merge("data: {size: big}"), new() { FieldManager = "kubectl-edit" });

        var drifted = await Client.ApplyAsync([scene.ConfigMap()], new() { ReportDrift = true });
        var migrated = await Client.ApplyAsync([scene.ConfigMap()], new() { MigrateFrom = ["kubectl*"], Diff = DiffDetail.Unified });

        Equal(".data.size", drifted.Drift.Single().Fields.Single().Path);
        Contains("-  size: big", migrated.Diffs.Single().Unified);
    }

    public async Task an_empty_call_prunes_a_set_only_if_allowed()
    {
        ApplyOptions Set(bool allowEmpty) => new() { Prune = true, SetName = "all", Namespace = scene.Namespace, AllowEmpty = allowEmpty };
        await Client.ApplyAsync([scene.ConfigMap()], Set(allowEmpty: false));

        await Fails(ErrorKind.Invalid, () => Client.ApplyAsync([null], Set(allowEmpty: false)));
        await Client.ApplyAsync([], Set(allowEmpty: true));

        await scene.IsAbsentAsync(scene.ConfigMap());
    }

    public async Task a_stranger_is_adopted_only_if_allowed()
    {
        var owner = await scene.CreateDatabaseAsync();
        await Client.ApplyAsync([scene.ConfigMap()], new() { FieldManager = "other" });

        await Fails(ErrorKind.NotOwned, () => Client.ApplyAsync([scene.ConfigMap()], new() { Owner = owner }));
        await Fails(ErrorKind.NotOwned, () => Client.DeleteAsync([scene.ConfigMap()], new() { Owner = owner }));
        await Gives(ResultAction.Configured, Client.ApplyAsync([scene.ConfigMap()], new() { Owner = owner, Adopt = true }));
    }

    public async Task a_failed_preflight_writes_nothing()
    {
        var misspelt = scene.Object("v1", "ConfigMap", "misspelt", """{"date": {}}""");

        await Fails(ErrorKind.Invalid, () => Client.ApplyAsync([scene.ConfigMap(), misspelt], new() { Preflight = true }));

        await scene.IsAbsentAsync(scene.ConfigMap());
    }

    public async Task delete_takes_objects_and_names()
    {
        var created = await Client.ApplyAsync([scene.ConfigMap(), scene.ConfigMap(name: "named")]);
        object?[] both = [scene.ConfigMap(), created.Result("ConfigMap", "named").Object, null];

        await Client.DeleteAsync(both, new() { DryRun = true });
        var outcome = await Client.DeleteAsync(both, new() { Wait = TimeSpan.FromMinutes(1) });

        Equal("2 Deleted; ready", outcome.ToString());
        var again = new List<DeleteResponse>();
        await foreach (var response in Client.DeleteEventsAsync([scene.ConfigMap()]))
        {
            again.Add(response);
        }

        That(again is [{ Plan: not null }, { Result.Action: ResultAction.Unchanged }, { Summary: not null }]);
    }

    public async Task status_never_lands_on_a_later_object_of_the_same_name()
    {
        var first = await scene.CreateDatabaseAsync();
        await Client.DeleteAsync([first]);
        var second = await scene.CreateDatabaseAsync();

        await Fails(ErrorKind.Stale, () => Client.ApplyStatusAsync(first, [new Condition("Ready", "True", "Ready")]));

        Equal(null, (await scene.LiveAsync(second))["status"]);
    }

    public async Task a_condition_replaces_its_namesake_in_the_status()
    {
        var database = await scene.CreateDatabaseAsync();
        var status = new { conditions = new Condition[] { new("Ready", "False", "Old"), new("Backed", "True", "Kept") } };

        await Client.ApplyStatusAsync(database, [new Condition("Ready", "False", "Early"), new Condition("Ready", "True", "New")], status);

        Sequence(["New", "Kept"], (await scene.LiveAsync(database))["status"]!["conditions"]!.AsArray().Select(c => $"{c!["reason"]}"));
    }

    public async Task no_conditions_are_no_claim_to_the_list()
    {
        var database = await scene.CreateDatabaseAsync();

        await Client.ApplyStatusAsync(database, []);

        Equal(null, (await scene.LiveAsync(database))["status"]?["conditions"]);
    }

    public async Task an_empty_manager_extracts_the_owners_alone()
    {
        await Client.ApplyAsync([scene.ConfigMap()]);

        var extracted = await Client.ExtractAsync(scene.ConfigMap(), new() { FieldManager = "" });

        Sequence([".data.colour"], extracted.Owners.Select(field => field.Path));
        Contains("Only the owners", (await Throws<InvalidOperationException>(() => Task.FromResult(extracted.ObjectAs<JsonObject>()))).Message);
    }

    public Task a_negative_wait_is_a_mistake_and_no_timeout() =>
        Throws<ArgumentOutOfRangeException>(() => Client.ApplyAsync([scene.ConfigMap()], new() { Wait = TimeSpan.FromSeconds(-90) }));

    public async Task only_an_object_ref_makes_the_resource_version_a_precondition()
    {
        var named = (await Client.ApplyAsync([scene.ConfigMap()])).Results[0].Object;
        var stale = await scene.LiveAsync(named);
        await Client.ApplyAsync([scene.ConfigMap("red")]);

        await Fails(ErrorKind.Stale, () => Client.PatchAsync(named, Patch.Merge("data: {a: b}")));

        Equal(ResultAction.Configured, (await Client.PatchAsync(stale, Patch.Merge("data: {a: b}"))).Result.Action);
    }

    public async Task an_edit_made_in_place_is_refused()
    {
        var changed = scene.ConfigMap();

        Contains("same instance", (await Throws<ArgumentException>(() => Client.EditAsync(changed, changed))).Message);
    }

    public async Task a_wait_that_runs_out_is_not_ready()
    {
        var failure = await Fails(ErrorKind.NotReady, () => Client.ApplyAsync([scene.Deployment()], new() { Wait = TimeSpan.FromMilliseconds(200) }));

        That(failure.Outcome.Conditions() is [{ Status: "False", Reason: "NotReady" }]);
        Equal(ReadyState.InProgress, failure.Outcome.ReadinessOf(failure.Outcome.Results[0])?.State);
        Contains("ReturnObjects", (await Throws<InvalidOperationException>(() => Task.FromResult(failure.Outcome.ObjectAs<string>("Deployment", "web")))).Message);
    }

    public async Task a_wait_can_be_cancelled()
    {
        using var cancellation = new CancellationTokenSource();
        var events = Client.ApplyEventsAsync([scene.Deployment()], new() { Wait = TimeSpan.FromMinutes(10) });

        var cancelled = await Throws<OperationCanceledException>(async () =>
        {
            await foreach (var _ in events.WithCancellation(cancellation.Token))
            {
                await cancellation.CancelAsync();
            }
        });

        Equal(cancellation.Token, cancelled.CancellationToken);
    }
}
