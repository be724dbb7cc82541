namespace Applyd.Tests;

/// <summary>The options that concern a call's owner.</summary>
internal sealed class OwnerOptionTests(Scene scene)
{
    private const string Finalizer = "example.com/cleanup";

    private IApplydClient Client => scene.Cluster.Client;

    public async Task a_reference_can_block_its_owners_deletion()
    {
        await Client.ApplyAsync([scene.ConfigMap()], new() { Owner = await scene.CreateDatabaseAsync(), BlockOwnerDeletion = true });

        SameJson("true", (await scene.LiveAsync(scene.ConfigMap()))["metadata"]!["ownerReferences"]![0]!["blockOwnerDeletion"]);
    }

    public async Task a_former_operators_objects_are_taken_over_or_pruned()
    {
        var owner = await scene.CreateDatabaseAsync();
        var leftover = scene.Object("v1", "Secret", "leftover");
        await Client.ApplyAsync([scene.ConfigMap(), leftover], new() { Owner = owner, FieldManager = "former" });

        var takeOver = new TakeOver { Managers = { "former" }, Kinds = { "Secret" } };
        var outcome = await Client.ApplyAsync([scene.ConfigMap("red")], new() { Owner = owner, Prune = true, TakeOver = takeOver });

        Equal(ResultAction.Configured, outcome.Result("ConfigMap", "settings").Action);
        await scene.IsAbsentAsync(leftover);
    }

    public async Task the_finalizer_comes_with_a_member_that_needs_it_and_goes_with_finalize()
    {
        var owner = await scene.CreateDatabaseAsync();
        var role = new { apiVersion = "rbac.authorization.k8s.io/v1", kind = "ClusterRole", metadata = new { name = scene.Namespace } };
        await Client.ApplyAsync([role], new() { Owner = owner, Prune = true, Finalizer = Finalizer });
        SameJson($"""["{Finalizer}"]""", (await scene.LiveAsync(owner))["metadata"]!["finalizers"]);
        await Client.DeleteAsync([scene.Object("example.com/v1", "Database", "orders")]);

        await Eventually(async () => (await Client.FinalizeAsync(owner, new() { Finalizer = Finalizer })).Ready);

        await scene.IsAbsentAsync(role);
        await scene.IsAbsentAsync(owner);
    }

    public async Task an_apply_and_a_status_apply_record_the_callers_events()
    {
        var owner = await scene.CreateDatabaseAsync();

        await Client.ApplyAsync([scene.ConfigMap()], new() { Owner = owner, RecordEvents = true, Events = [new() { Reason = "Painted" }] });
        await Client.ApplyStatusAsync(owner, [], options: new() { Events = [new() { Reason = "Smudged", Warning = true }] });

        await Eventually(async () => (await scene.EventsAsync()).Any(recorded => recorded is { Reason: "Painted", Type: "Normal" }));
        await Eventually(async () => (await scene.EventsAsync()).Any(recorded => recorded is { Reason: "Smudged", Type: "Warning" }));
    }
}
