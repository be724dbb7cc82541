using System.Diagnostics;
using System.Text.Json;

namespace Applyd.Tests;

/// <summary>What a watch tells of a cluster.</summary>
internal sealed class WatchTests(Scene scene)
{
    private static readonly PatchOptions AsEditor = new() { FieldManager = "editor" };

    private IApplydClient Client => scene.Cluster.Client;

    private ApplyOptions AsSet => new() { Prune = true, SetName = "web", Namespace = scene.Namespace };

    public async Task a_watch_begins_with_synced_and_a_resync_of_each_set()
    {
        var database = await scene.CreateDatabaseAsync();
        await Client.ApplyAsync([scene.ConfigMap()], new() { Owner = database, Prune = true });
        await using var watch = new Listener(Client.WatchAsync(new() { Namespaces = [scene.Namespace], OwnerKind = "Database.example.com" }));

        That((await watch.NextAsync()).Synced is not null);
        That(await watch.NextAsync() is { Health.Healthy: true, Error: null });
        var trigger = await watch.TriggerAsync(TriggerCause.Resync);

        Equal(("orders", (string?)database["metadata"]!["uid"]), (trigger.Owner.Name, trigger.Owner.Uid));
    }

    public async Task an_edited_member_triggers_with_its_paths_and_manager()
    {
        await using var watch = await SyncedWatchAsync();
        await Client.ApplyAsync([scene.ConfigMap()], AsSet);

        await Client.PatchAsync(scene.ConfigMap(), Patch.Merge("data: {colour: red}"), AsEditor);

        var trigger = await watch.TriggerAsync(TriggerCause.Drifted);
        Equal(("web", scene.Namespace, "settings"), (trigger.SetName, trigger.Namespace, trigger.Member.Name));
        Sequence([".data.colour"], trigger.Paths);
        Sequence(["editor"], trigger.Managers.Select(manager => manager.Name));
    }

    public async Task a_deleted_member_triggers()
    {
        await using var watch = await SyncedWatchAsync();
        await Client.ApplyAsync([scene.ConfigMap()], AsSet);

        await Client.DeleteAsync([scene.ConfigMap()]);

        Equal("settings", (await watch.TriggerAsync(TriggerCause.Deleted)).Member.Name);
    }

    public async Task a_changed_read_triggers()
    {
        await using var watch = await SyncedWatchAsync();
        await Client.ApplyAsync([scene.ConfigMap(name: "input")], new() { FieldManager = "user" });
        var input = await scene.LiveAsync(scene.ConfigMap(name: "input"));
        await Client.ApplyAsync([scene.ConfigMap()], new() { Prune = true, SetName = "web", Namespace = scene.Namespace, Reads = [input] });

        await Client.PatchAsync(input, Patch.Merge("data: {colour: red}"), AsEditor);

        Equal("input", (await watch.TriggerAsync(TriggerCause.Changed)).Member.Name);
    }

    public async Task a_read_that_was_not_found_triggers_when_it_is_created()
    {
        await using var watch = await SyncedWatchAsync();
        var input = new ObjectRef { ApiVersion = "v1", Kind = "ConfigMap", Namespace = scene.Namespace, Name = "input" };
        await Client.ApplyAsync([scene.ConfigMap()], new() { Prune = true, SetName = "web", Namespace = scene.Namespace, Reads = [input] });

        await Client.ApplyAsync([scene.ConfigMap(name: "input")], new() { FieldManager = "user" });

        Equal("input", (await watch.TriggerAsync(TriggerCause.Changed)).Member.Name);
    }

    public async Task a_watched_field_triggers_whoever_sets_it()
    {
        await using var watch = await SyncedWatchAsync();
        await Client.ApplyAsync([new Item(scene.ConfigMap()) { WatchFields = [".data.address"] }], AsSet);

        await Client.PatchAsync(scene.ConfigMap(), Patch.Merge("data: {address: here}"), AsEditor);

        Sequence([".data.address"], (await watch.TriggerAsync(TriggerCause.Changed)).Paths);
    }

    public async Task a_watched_outcome_needs_no_polling()
    {
        That(await Client.ApplyAsync([scene.Deployment()], AsSet) is { Watched: false, RetryAfter: not null });
        await using var watch = await SyncedWatchAsync();
        await watch.TriggerAsync(TriggerCause.Resync);

        That(await Client.ApplyAsync([scene.Deployment()], AsSet) is { Watched: true, Ready: false, RetryAfter: null });

        await scene.Cluster.MarkReadyAsync(scene.Deployment());
        Equal("web", (await watch.TriggerAsync(TriggerCause.Readiness)).Member.Name);
    }

    public async Task a_member_is_read_with_the_clients_serializer_and_shows_no_secret()
    {
        await Client.ApplyAsync([scene.Object("v1", "Secret", "login", """{"data": {"password": "aHVudGVyMg=="}}""")], AsSet);
        var json = new JsonSerializerOptions { PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower };
        using var client = new ApplydClient(new() { Endpoint = scene.Cluster.Endpoint, FieldManager = "test", SerializerOptions = json });
        await using var watch = new Listener(client.WatchAsync(new() { Namespaces = [scene.Namespace], Members = true }));

        var login = await watch.UntilAsync(next => next.Member?.Object.Name == "login");

        // In snake case, apiVersion is not found.
        That(login.ObjectAs<V1Secret>() is { Kind: "Secret", ApiVersion: null });
        Sequence("hunter2"u8.ToArray(), login.ObjectAs<V1Secret>().Data!["password"]);
        object[] shown =
        [
            login,
            login.Member!,
            new WatchResponse { Member = login.Member },
            await Throws<JsonException>(() => Task.FromResult(login.ObjectAs<Unfit>())),
        ];
        Sequence([], shown.Where(value => $"{value}".Contains("aHVudGVyMg")));

        await Client.DeleteAsync([scene.Object("v1", "Secret", "login")]);
        var gone = await watch.UntilAsync(next => next.Member is { Deleted: true });
        await Throws<InvalidOperationException>(() => Task.FromResult(gone.ObjectAs<V1Secret>()));
    }

    public async Task a_watch_without_a_manager_is_invalid()
    {
        await using var watch = new Listener(Client.WatchAsync(new() { FieldManager = "" }));

        That(!(await Fails(ErrorKind.Invalid, watch.NextAsync)).Retryable);
    }

    public async Task cancelling_ends_a_watch()
    {
        using var cancellation = new CancellationTokenSource();
        await using var watch = new Listener(Client.WatchAsync(new() { Namespaces = [scene.Namespace] }, cancellation.Token));
        await watch.SyncedAsync();
        var waiting = watch.LossAsync();

        await cancellation.CancelAsync();

        Equal(cancellation.Token, (await Throws<OperationCanceledException>(() => waiting)).CancellationToken);
    }

    public async Task a_watch_waits_for_the_sidecar_and_outlives_it()
    {
        using var vacancy = new Vacancy(scene.Transport);
        using var client = vacancy.Connect();
        await using var watch = new Listener(client.WatchAsync());
        var synced = watch.SyncedAsync();
        using var doomed = await vacancy.FillAsync();
        await synced;

        using var process = Process.GetProcessById(doomed.ProcessId);
        process.Kill();
        That(await watch.LossAsync() is { Health.Healthy: false, Error.Kind: ErrorKind.Unavailable });
        var next = watch.NextAsync();
        await process.WaitForExitAsync();
        using var restarted = await vacancy.FillAsync();

        That((await next).Synced is not null);
        var fresh = await Scene.CreateAsync(restarted, scene.Transport);
        await client.ApplyAsync([fresh.ConfigMap()], new() { Prune = true, SetName = "web", Namespace = fresh.Namespace });
        await client.PatchAsync(fresh.ConfigMap(), Patch.Merge("data: {colour: red}"), AsEditor);
        Equal("settings", (await watch.TriggerAsync(TriggerCause.Drifted)).Member.Name);
    }

    private async Task<Listener> SyncedWatchAsync()
    {
        var watch = new Listener(Client.WatchAsync(new() { Namespaces = [scene.Namespace] }));
        await watch.SyncedAsync();
        return watch;
    }
}
