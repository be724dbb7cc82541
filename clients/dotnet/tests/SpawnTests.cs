using System.Net;
using System.Net.Sockets;
using System.Runtime.Versioning;
using System.Text.RegularExpressions;
using Microsoft.Extensions.DependencyInjection;

namespace Applyd.Tests;

/// <summary>A client with an applyd of its own.</summary>
[UnsupportedOSPlatform("windows")]
internal sealed class SpawnTests(Scene scene)
{
    public async Task the_first_calls_share_one_child_which_ends_with_the_client()
    {
        using var stage = new Stage(scene);
        using var client = stage.Spawn();
        Equal(0, stage.Started.Length);

        await Task.WhenAll(Enumerable.Range(0, 8).Select(n => Task.Run(() => client.ApplyAsync([scene.ConfigMap(name: $"map-{n}")]))));
        await client.PatchAsync(scene.ConfigMap(name: "map-7"), Patch.Merge("data: {colour: red}"));
        client.Dispose();

        SameJson("""{"colour": "red"}""", (await scene.LiveAsync(scene.ConfigMap(name: "map-7")))["data"]);
        That(stage.Started is [var only] && !Stage.IsRunning(only));
        // A killed child would have left its socket.
        Sequence([], Directory.GetDirectories(stage.PathOf("")));
        await Throws<ObjectDisposedException>(() => client.InfoAsync());
    }

    public async Task hundreds_of_open_calls_fit_on_the_one_connection()
    {
        using var stage = new Stage(scene);
        using var client = stage.Spawn();
        await client.ApplyAsync([scene.Deployment()]);
        var calls = Enumerable.Range(0, 220).Select(_ => Waiting(client)).ToList();

        var answered = await Task.WhenAll(calls.Select(call => call.MoveNextAsync().AsTask()));

        That(answered.All(yes => yes) && stage.Started.Length == 1);
    }

    public async Task AddApplyd_spawns_and_ignores_the_endpoint_variable()
    {
        using var stage = new Stage(scene);
        Environment.SetEnvironmentVariable("APPLYD_BIN", stage.Script("stand-in"));
        Environment.SetEnvironmentVariable("APPLYD_ENDPOINT", "not-an-endpoint");
        try
        {
            var spawn = new SpawnOptions { Args = ["--fake", "--log-level=error"] };
            using var services = new ServiceCollection().AddApplyd(options => options.Spawn = spawn).BuildServiceProvider();
            That((await services.GetRequiredService<IApplydClient>().InfoAsync()).Features.Contains("apply"));
        }
        finally
        {
            Environment.SetEnvironmentVariable("APPLYD_ENDPOINT", null);
        }

        That(stage.Started is [var only] && !Stage.IsRunning(only));
    }

    public async Task spawn_with_an_endpoint_is_refused()
    {
        var options = new ApplydOptions { Endpoint = scene.Cluster.Endpoint, Spawn = new() };

        Contains("not both", (await Throws<ArgumentException>(() => Task.FromResult(new ApplydClient(options)))).Message);
    }

    public async Task the_given_kubeconfig_and_context_choose_the_cluster()
    {
        using var stage = new Stage(scene);
        using var other = await FakeCluster.StartAsync();
        static string Server(FakeCluster cluster) => Regex.Match(File.ReadAllText(cluster.Kubeconfig), @"http://127\.0\.0\.1:\d+").Value;
        var kubeconfig = stage.PathOf("a kubeconfig; $HOME");
        await File.WriteAllTextAsync(kubeconfig, $$"""
            current-context: other
            clusters:
            - {name: other, cluster: {server: "{{Server(other)}}"} }
            - {name: ours, cluster: {server: "{{Server(scene.Cluster)}}"} }
            contexts:
            - {name: other, context: {cluster: other} }
            - {name: "-our context", context: {cluster: ours} }
            """);
        using var client = stage.Spawn(options: new() { Kubeconfig = kubeconfig, Context = "-our context", Args = ["--log-level=error"] });

        await client.ApplyAsync([scene.ConfigMap()]);

        SameJson("""{"colour": "blue"}""", (await scene.LiveAsync(scene.ConfigMap()))["data"]);
    }

    public async Task a_child_that_stops_early_is_quoted_and_the_next_call_tries_again()
    {
        using var stage = new Stage(scene);
        var kubeconfig = stage.PathOf("late-kubeconfig");
        using var client = stage.Spawn(options: new() { Kubeconfig = kubeconfig, Args = ["--log-level=error"] });

        var failure = await Fails(ErrorKind.Unavailable, () => client.InfoAsync());
        File.Copy(scene.Cluster.Kubeconfig, kubeconfig);

        That(failure.Retryable);
        Contains("late-kubeconfig", failure.Message);
        await Gives(ResultAction.Created, client.ApplyAsync([scene.ConfigMap()]));
    }

    public async Task a_strange_announcement_is_final_and_is_not_quoted()
    {
        foreach (var line in new[] { "hush", """{"endpoints": [], "token": "hush"}""", """{"endpoints": ["nowhere"], "token": "hush"}""" })
        {
            using var stage = new Stage(scene);
            using var client = stage.Spawn($"echo '{line}'; read -r _");

            var failure = await Fails(ErrorKind.Unavailable, () => client.InfoAsync());

            That(!failure.Retryable && !failure.ToString().Contains("hush"));
        }
    }

    public async Task a_child_that_hangs_holds_no_call_and_is_killed_by_disposal()
    {
        using var stage = new Stage(scene);
        using var client = stage.Spawn("exec sleep 600");
        using var cancellation = new CancellationTokenSource();
        var cancelled = client.InfoAsync(cancellationToken: cancellation.Token);
        var abandoned = client.InfoAsync(new() { Timeout = Timeout.InfiniteTimeSpan });
        await Eventually(() => stage.Started.Length > 0);

        That((await Fails(ErrorKind.Timeout, () => client.InfoAsync(new() { Timeout = TimeSpan.FromMilliseconds(50) }))).Retryable);
        await cancellation.CancelAsync();
        Equal(cancellation.Token, (await Throws<OperationCanceledException>(() => cancelled)).CancellationToken);
        client.Dispose();

        await Fails(ErrorKind.Unavailable, () => abandoned);
        That(stage.Started is [var only] && !Stage.IsRunning(only));
    }

    public async Task a_call_in_flight_is_cut_by_a_kill_and_a_retry_at_once_succeeds()
    {
        using var stage = new Stage(scene);
        using var client = stage.Spawn();
        await using var call = Waiting(client);
        That(await call.MoveNextAsync());

        Stage.Kill(stage.Started[0]);
        var failure = await Fails(ErrorKind.Unavailable, async () =>
        {
            while (await call.MoveNextAsync())
            {
            }
        });

        await Gives(ResultAction.Created, client.ApplyAsync([scene.ConfigMap()]));
        That(failure.Retryable && stage.Started.Length == 2);
    }

    public async Task a_watch_carries_on_with_a_new_child_and_the_old_port_is_never_dialled()
    {
        using var stage = new Stage(scene);
        // Without a temporary folder it listens on a port, as on Windows.
        using var client = stage.Spawn($"TMPDIR='{stage.PathOf("absent")}' exec {stage.Real}");
        await using var watch = new Listener(client.WatchAsync(new() { Namespaces = [scene.Namespace] }));
        await watch.SyncedAsync();
        await client.ApplyAsync([scene.ConfigMap()], new() { Prune = true, SetName = "web", Namespace = scene.Namespace });

        Stage.Kill(stage.Started[0]);
        var loss = (await watch.LossAsync()).Error!;
        using var squatter = new TcpListener(IPEndPoint.Parse(Regex.Match(loss.Message, @"127\.0\.0\.1:\d+").Value));
        await Eventually(() => TryStart(squatter));

        await watch.SyncedAsync();
        Equal("web", (await watch.TriggerAsync(TriggerCause.Resync)).SetName);
        That(!squatter.Pending() && stage.Started.Length == 2);
    }

    public async Task the_log_is_relayed_without_the_token()
    {
        using var stage = new Stage(scene);
        using var parent = stage.StartParent(stage.Script("stand-in", $"echo 'a line of log' >&2; {stage.Real} | \"$(command -pv tee)\" -a '{stage.PathOf("said")}'"));

        parent.StandardInput.Close();
        var log = await parent.StandardError.ReadToEndAsync();

        Equal("started", await parent.StandardOutput.ReadLineAsync());
        Contains("a line of log", log);
        Contains("standard input closed", log);
        That(!log.Contains((string)JsonNode.Parse(File.ReadLines(stage.PathOf("said")).First())!["token"]!));
    }

    public async Task a_killed_parent_leaves_no_child()
    {
        using var stage = new Stage(scene);
        using var parent = stage.StartParent(stage.Script("stand-in"));
        Equal("started", await parent.StandardOutput.ReadLineAsync());
        Equal(2, stage.Started.Count(Stage.IsRunning));

        parent.Kill();

        await Eventually(() => !stage.Started.Any(Stage.IsRunning));
    }

    // A killed process holds its port until its last thread has ended, which can be after it shows as a zombie.
    private static bool TryStart(TcpListener listener)
    {
        try
        {
            listener.Start();
            return true;
        }
        catch (SocketException busy) when (busy.SocketErrorCode == SocketError.AddressAlreadyInUse)
        {
            return false;
        }
    }

    private IAsyncEnumerator<ApplyResponse> Waiting(ApplydClient client) =>
        client.ApplyEventsAsync([scene.Deployment()], new() { Wait = TimeSpan.FromMinutes(5) }).GetAsyncEnumerator();
}
