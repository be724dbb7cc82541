using System.Diagnostics;
using Grpc.Core;

namespace Applyd.Tests;

/// <summary>What a watch sends, and how it reconnects and ends.</summary>
internal sealed class WatchConnectionTests(Scene scene)
{
    private static readonly Answer Info = new(StatusCode.OK, new GetInfoResponse { Features = { "watch", "reads", "teleport" } });
    private static readonly WatchResponse Synced = new() { Synced = new() };

    public static async Task a_watch_carries_its_options_and_no_deadline()
    {
        await using var sidecar = Answering(new Answer(null, Synced));
        var options = new WatchOptions
        {
            Namespaces = ["shop"],
            OwnerKind = "Site.example.com",
            Members = true,
            ObserveOnly = true,
            RequiredFeatures = ["teleport"],
        };
        await using var watch = new Listener(sidecar.Client.WatchAsync(options));

        await watch.SyncedAsync();

        var request = WatchRequest.Parser.ParseFrom(sidecar.Calls[^1].Request);
        That(request is { FieldManager: "test", Namespaces: ["shop"], OwnerKind: "Site.example.com", Members: true, ObserveOnly: true });
        Sequence(["teleport", "watch"], request.RequiredFeatures);
        That(!sidecar.Headers.ContainsKey("grpc-timeout"));
    }

    public static async Task the_initial_resync_is_skipped_only_until_the_first_synced()
    {
        await using var sidecar = Answering(
            new(StatusCode.Unavailable, new WatchResponse { Member = new() }),
            new(StatusCode.Unavailable, Synced),
            new(StatusCode.Unavailable),
            new(null, Synced));
        await using var watch = new Listener(sidecar.Client.WatchAsync(new() { SkipInitialResync = true }));

        await watch.SyncedAsync();
        await watch.SyncedAsync();

        var requests = sidecar.Calls.Where(call => call.Method == "Watch").Select(call => WatchRequest.Parser.ParseFrom(call.Request)).ToList();
        Sequence([true, true, false, false], requests.Select(request => request.SkipInitialResync));
        Sequence(["watch"], requests[0].RequiredFeatures);
    }

    public async Task a_read_carries_its_resource_version()
    {
        await using var sidecar = Answering(new Answer(StatusCode.OK, new ApplyResponse { Summary = new() }));
        var secret = new V1Secret { Metadata = new("login", "shop") { ResourceVersion = "7" } };
        object?[] reads = [secret, null, new ObjectRef { Kind = "Lamp", ResourceVersion = "8" }, scene.ConfigMap()];

        await sidecar.Client.ApplyAsync([scene.ConfigMap()], new() { Reads = reads });

        var sent = ApplyRequest.Parser.ParseFrom(sidecar.Calls[^1].Request).Reads;
        Sequence([("Secret", "7"), ("Lamp", "8"), ("ConfigMap", "")], sent.Select(read => (read.Kind, read.ResourceVersion)));
    }

    public static async Task an_older_sidecar_is_unsupported_and_is_asked_once()
    {
        await using var older = new ScriptedSidecar(_ => new(StatusCode.OK, new GetInfoResponse { Features = { "apply" } }));
        await using var replaced = Answering(new Answer(StatusCode.Unimplemented));

        Contains("lacks \"watch\"", (await Fails(ErrorKind.Unsupported, new Listener(older.Client.WatchAsync()).NextAsync)).Message);
        Contains("upgrade it", (await Fails(ErrorKind.Unsupported, new Listener(replaced.Client.WatchAsync()).NextAsync)).Message);

        Sequence(["GetInfo"], older.Calls.Select(call => call.Method));
        Sequence(["GetInfo", "Watch"], replaced.Calls.Select(call => call.Method));
    }

    public static async Task each_gap_is_reported_once_and_unknown_events_never()
    {
        await using var sidecar = Answering(
            new(StatusCode.OK, new WatchResponse(), Synced),
            new(StatusCode.Unavailable, new WatchResponse()),
            new(StatusCode.Internal, Synced),
            new(StatusCode.PermissionDenied) { Error = new() { Kind = ErrorKind.Forbidden } });
        await using var watch = new Listener(sidecar.Client.WatchAsync());

        await Fails(ErrorKind.Forbidden, () => watch.UntilAsync(_ => false));

        That(watch.Seen is [{ Synced: not null }, { Health.Healthy: false }, { Synced: not null }, { Health.Healthy: false }]);
    }

    public static async Task a_sidecar_that_never_starts_is_unhealthy_until_the_client_is_disposed()
    {
        using var vacancy = new Vacancy(Transport.Unix);
        using var client = new ApplydClient(new() { Endpoint = vacancy.Endpoint, Timeout = TimeSpan.FromMilliseconds(200) });
        await using var watch = new Listener(client.WatchAsync());

        Contains(vacancy.Endpoint, (await watch.LossAsync()).Error!.Message);

        var waiting = watch.NextAsync();
        client.Dispose();
        await Throws<OperationCanceledException>(() => waiting);
    }

    public static async Task cancelling_ends_the_wait_for_a_sidecar()
    {
        using var vacancy = new Vacancy(Transport.Unix);
        using var client = new ApplydClient(new() { Endpoint = vacancy.Endpoint, Timeout = Timeout.InfiniteTimeSpan });
        using var cancellation = new CancellationTokenSource();
        var waiting = client.WatchAsync().GetAsyncEnumerator(cancellation.Token).MoveNextAsync().AsTask();

        await cancellation.CancelAsync();

        Equal(cancellation.Token, (await Throws<OperationCanceledException>(() => waiting)).CancellationToken);
    }

    public static async Task cancelling_ends_the_pause_that_the_sidecar_asked_for()
    {
        var busy = new ApplyError { Kind = ErrorKind.Unavailable, Retryable = true, RetryAfter = new() { Seconds = 3600 } };
        await using var sidecar = Answering(new Answer(StatusCode.Unavailable) { Error = busy });
        using var cancellation = new CancellationTokenSource();
        await using var watch = new Listener(sidecar.Client.WatchAsync(cancellationToken: cancellation.Token));
        Equal(busy, (await watch.LossAsync()).Error);
        var waiting = watch.NextAsync();

        await cancellation.CancelAsync();

        Equal(cancellation.Token, (await Throws<OperationCanceledException>(() => waiting)).CancellationToken);
    }

    public static async Task cancelling_and_disposing_cancel_the_call_whether_or_not_it_is_being_read()
    {
        foreach (var (dispose, reading) in new[] { (false, false), (false, true), (true, false), (true, true) })
        {
            await using var sidecar = Answering(new Answer(null, Synced));
            using var cancellation = new CancellationTokenSource();
            await using var watch = new Listener(sidecar.Client.WatchAsync(cancellationToken: cancellation.Token));
            await watch.SyncedAsync();
            var waiting = reading ? watch.NextAsync() : null;

            Action end = dispose ? sidecar.Client.Dispose : cancellation.Cancel;
            end();

            await sidecar.Cancelled;
            await Throws<OperationCanceledException>(() => waiting ?? watch.NextAsync());
        }
    }

    public static async Task leaving_the_loop_cancels_the_call()
    {
        await using var sidecar = Answering(new Answer(null, Synced));

        await foreach (var _ in sidecar.Client.WatchAsync())
        {
            break;
        }

        await sidecar.Cancelled;
    }

    public static async Task silence_is_a_gap_but_a_slow_sync_and_a_slow_reader_are_not()
    {
        // Both have waited longer than the third by the time that it gives up.
        await using var syncing = Answering(new Answer(null, new WatchResponse { Member = new() }));
        var slowSync = new Listener(syncing.Client.WatchAsync());
        await slowSync.NextAsync();
        var stillSyncing = slowSync.NextAsync();
        using var cluster = await FakeCluster.StartAsync();
        await using var slowReader = new Listener(cluster.Client.WatchAsync());
        await slowReader.SyncedAsync();
        await using var watch = new Listener(cluster.Client.WatchAsync());
        await watch.SyncedAsync();

        await SignalAsync(cluster, "STOP");
        Contains("silent", (await watch.LossAsync()).Error!.Message);
        await SignalAsync(cluster, "CONT");

        That((await watch.NextAsync()).Synced is not null);
        That(await slowReader.NextAsync() is { Health.Healthy: true });
        syncing.Client.Dispose();
        await Throws<OperationCanceledException>(() => stillSyncing);
    }

    /// <summary>A sidecar that has the features, and gives each call but GetInfo the next answer.</summary>
    private static ScriptedSidecar Answering(params Answer[] answers)
    {
        var left = new Queue<Answer>(answers);
        return new(method => method == "GetInfo" ? Info : left.Dequeue());
    }

    private static async Task SignalAsync(FakeCluster cluster, string signal)
    {
        using var kill = Process.Start("sh", ["-c", $"kill -{signal} {cluster.ProcessId}"]);
        await kill.WaitForExitAsync();
        Equal(0, kill.ExitCode);
    }
}
