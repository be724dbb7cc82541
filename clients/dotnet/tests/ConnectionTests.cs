using System.Diagnostics;
using Grpc.Core;
using Microsoft.Extensions.DependencyInjection;

namespace Applyd.Tests;

/// <summary>Finding the sidecar, deadlines, and calls that end badly.</summary>
internal sealed class ConnectionTests(Scene scene)
{
    private static readonly ApplyResponse Success = new() { Summary = new() { Ready = true } };

    public async Task AddApplyd_registers_one_client_that_reads_the_environment()
    {
        Environment.SetEnvironmentVariable("APPLYD_ENDPOINT", scene.Cluster.Endpoint);
        await using var services = new ServiceCollection().AddApplyd(options => options.FieldManager = "injected").BuildServiceProvider();
        var client = services.GetRequiredService<IApplydClient>();
        Environment.SetEnvironmentVariable("APPLYD_ENDPOINT", null);

        await client.ApplyAsync([scene.ConfigMap()]);

        Equal(client, services.GetRequiredService<IApplydClient>());
        Sequence(["injected"], (await client.ExtractAsync(scene.ConfigMap())).Owners.Select(field => field.Manager.Name).Distinct());
    }

    public static async Task a_malformed_endpoint_is_refused_at_once()
    {
        foreach (var endpoint in new[] { "/run/applyd.sock", "unix://applyd.sock", "localhost", "http://localhost:50051", "localhost:99999", "192.0.2.1:1", "a.test:1" })
        {
            var refusal = await Throws<ArgumentException>(() => Task.FromResult(new ApplydClient(new() { Endpoint = endpoint })));
            Contains("neither unix:///path nor a loopback host:port", refusal.Message);
        }
    }

    public static async Task a_blank_endpoint_is_unset()
    {
        Environment.SetEnvironmentVariable("APPLYD_ENDPOINT", "from-the-environment");
        var refusal = await Throws<ArgumentException>(() => Task.FromResult(new ApplydClient(new() { Endpoint = "" })));
        Environment.SetEnvironmentVariable("APPLYD_ENDPOINT", null);

        Contains("from-the-environment", refusal.Message);
    }

    public async Task a_sidecar_that_never_starts_is_a_timeout_that_names_it()
    {
        using var vacancy = new Vacancy(scene.Transport);
        using var client = vacancy.Connect();

        var failure = await Fails(ErrorKind.Timeout, () => client.InfoAsync(new() { Timeout = TimeSpan.FromMilliseconds(500) }));

        That(failure.Retryable);
        Equal(TimeSpan.FromSeconds(5), failure.Outcome.RetryAfter);
        Contains(vacancy.Endpoint, failure.Message);
    }

    public async Task one_call_that_gives_up_does_not_end_the_wait_of_another()
    {
        using var vacancy = new Vacancy(scene.Transport);
        using var client = vacancy.Connect();
        using var cancellation = new CancellationTokenSource(TimeSpan.FromMilliseconds(200));
        var impatient = client.InfoAsync(cancellationToken: cancellation.Token);
        var patient = client.InfoAsync(new() { Timeout = Timeout.InfiniteTimeSpan });
        await Throws<OperationCanceledException>(() => impatient);

        // .NET drops a connection attempt 5 s after the request that began it has ended.
        await Task.Delay(TimeSpan.FromSeconds(5.5));
        using var late = await vacancy.FillAsync();

        That((await patient).Features.Contains("prune"));
    }

    public async Task a_stream_without_a_summary_is_no_success()
    {
        await using var sidecar = new ScriptedSidecar(StatusCode.OK, new ApplyResponse { Plan = new() });

        That((await Fails(ErrorKind.Unavailable, () => sidecar.Client.ApplyAsync([scene.ConfigMap()]))).Retryable);
        That((await Fails(ErrorKind.Unavailable, () => sidecar.Client.DeleteAsync([scene.ConfigMap()]))).Retryable);
    }

    public async Task a_bad_status_outweighs_a_good_summary()
    {
        await using var sidecar = new ScriptedSidecar(StatusCode.Internal, Success);

        var failure = await Fails(ErrorKind.Unavailable, () => sidecar.Client.ApplyAsync([scene.ConfigMap()]));

        That(failure.Outcome is { Ready: false, Summary.Ready: true });
        Equal(failure.Message, failure.Outcome.NotReadyReason);
    }

    public async Task a_status_without_a_trailer_is_judged_by_its_code()
    {
        (StatusCode Code, ErrorKind Kind, bool Retryable)[] cases =
        [
            (StatusCode.InvalidArgument, ErrorKind.Invalid, false),
            (StatusCode.NotFound, ErrorKind.NotFound, false),
            (StatusCode.OutOfRange, ErrorKind.TooLarge, false),
            (StatusCode.ResourceExhausted, ErrorKind.Unavailable, true),
            (StatusCode.FailedPrecondition, ErrorKind.Unavailable, true),
        ];
        foreach (var (code, kind, retryable) in cases)
        {
            await using var sidecar = new ScriptedSidecar(code);
            Equal(retryable, (await Fails(kind, () => sidecar.Client.ApplyAsync([scene.ConfigMap()]))).Retryable);
        }
    }

    public async Task a_lasting_failure_suggests_no_pause()
    {
        var summary = new Summary { Error = new() { Kind = ErrorKind.Forbidden, RetryAfter = new() { Seconds = 9 } } };
        await using var sidecar = new ScriptedSidecar(StatusCode.OK, new ApplyResponse { Summary = summary });

        Equal(null, (await Fails(ErrorKind.Forbidden, () => sidecar.Client.ApplyAsync([scene.ConfigMap()]))).Outcome.RetryAfter);
    }

    public async Task events_and_error_kinds_of_a_newer_sidecar_are_tolerated()
    {
        var summary = new Summary { Error = new() { Kind = (ErrorKind)99, Message = "Something new" } };
        await using var sidecar = new ScriptedSidecar(StatusCode.OK, new ApplyResponse(), new ApplyResponse { Summary = summary });

        var failure = await Fails((ErrorKind)99, () => sidecar.Client.ApplyAsync([scene.ConfigMap()]));

        Sequence([new Condition("Ready", "False", "Failed", "Something new")], failure.Outcome.Conditions());
    }

    public async Task a_call_carries_the_trace_and_a_deadline_that_includes_its_wait()
    {
        await using var sidecar = new ScriptedSidecar(StatusCode.OK, Success);
        using var activity = new Activity("reconcile").Start();

        await sidecar.Client.ApplyAsync([scene.ConfigMap()], new() { Wait = TimeSpan.FromHours(1) });

        Contains($"{activity.TraceId}", sidecar.Headers["traceparent"]);
        Equal("localhost", sidecar.Headers["host"]);
        That(sidecar.Headers["grpc-timeout"] is ['3', '6', _, _, 'S'] or ['6', '1', 'M'], $"about 3660 s, but got {sidecar.Headers["grpc-timeout"]}");
    }

    public static async Task a_call_that_needs_nothing_new_asks_nothing()
    {
        await using var sidecar = new ScriptedSidecar(StatusCode.OK, Success);
        var owner = new { metadata = new { name = "orders", generation = 3 } };
        var retained = new Item("annotations: {applyd.io/retained-by: a}") { Retain = true };

        await sidecar.Client.ApplyAsync([retained], new() { Owner = owner, Force = true });

        var request = ApplyRequest.Parser.ParseFrom(sidecar.Calls.Single().Request);
        Sequence(["force", "owner", "retain"], request.RequiredFeatures);
        Equal(3, request.OwnerGeneration);
    }

    public async Task a_sidecar_that_ignores_required_features_never_gets_a_call_that_needs_more()
    {
        // An empty event reads as an info that lists nothing.
        await using var sidecar = new ScriptedSidecar(StatusCode.OK, new ApplyResponse());
        var (client, target) = (sidecar.Client, scene.ConfigMap());
        Func<Task>[] calls =
        [
            () => client.ApplyAsync([target], new() { RequiredFeatures = ["teleport"] }),
            () => client.ApplyStatusAsync(target, [], options: new() { RequiredFeatures = ["teleport"] }),
            () => client.DeleteAsync([target], new() { RequiredFeatures = ["teleport"] }),
            () => client.FinalizeAsync(target, new() { RequiredFeatures = ["teleport"] }),
            () => client.PatchAsync(target, Patch.Merge("{}"), new() { RequiredFeatures = ["teleport"] }),
            () => client.ExtractAsync(target, new() { RequiredFeatures = ["teleport"] }),
            () => client.InfoAsync(new() { RequiredFeatures = ["teleport"] }),
        ];

        foreach (var call in calls)
        {
            Contains("teleport", (await Fails(ErrorKind.Unsupported, call)).Message);
        }

        Sequence(["GetInfo"], sidecar.Calls.Select(call => call.Method).Distinct());
    }

    public async Task each_newer_option_requires_its_feature()
    {
        await using var sidecar = new ScriptedSidecar(StatusCode.OK, new ApplyResponse());
        var (target, client) = (scene.ConfigMap(), sidecar.Client);
        (string Feature, object Item, ApplyOptions? Options)[] cases =
        [
            ("after", new Item(target) { After = ["Job/a"] }, null),
            ("ready_when", new Item(target) { ReadyWhen = "true" }, null),
            ("failed_when", new Item(target) { FailedWhen = "false" }, null),
            ("run_once", new Item(target) { RunOnce = true }, null),
            ("restart_on", new Item(target) { RestartOn = ["Secret/b"] }, null),
            ("grow_claims", new Item(target) { GrowClaims = true }, null),
            ("adopt_one", new Item(target) { Adopt = true }, null),
            ("watch_fields", new Item(target) { WatchFields = [".status"] }, null),
            ("block_owner_deletion", target, new() { BlockOwnerDeletion = true }),
            ("take_over", target, new() { TakeOver = new() { Managers = { "old" } } }),
            ("finalizer", target, new() { Finalizer = "example.com/cleanup" }),
            ("events", target, new() { Events = [new() { Reason = "Noted" }] }),
            ("watch_fields", "annotations: {applyd.io/retain: 'true', applyd.io/watch-fields: .status}", null),
            ("reads", target, new() { Prune = true, Reads = [target] }),
            ("readiness_rules", target, new() { ReadinessRules = [new() { Kind = "Lamp", ReadyWhen = "true" }] }),
            ("helm_hooks", target, new() { HelmHooks = true }),
            ("record_events", target, new() { RecordEvents = true }),
            ("prune_previous", target, new() { Prune = true, PreviousSets = [new()] }),
            ("prune_when_ready", target, new() { Prune = true, PruneWhenReady = true }),
            ("prune_blockers_first", target, new() { Prune = true, PruneBlockersFirst = true }),
        ];

        foreach (var (feature, item, options) in cases)
        {
            Contains($"\"{feature}\"", (await Fails(ErrorKind.Unsupported, () => client.ApplyAsync([item], options))).Message);
        }
    }

    public async Task an_annotation_that_would_be_ignored_is_never_sent()
    {
        await using var sidecar = new ScriptedSidecar(StatusCode.OK, new ApplyResponse());

        foreach (var key in "after ready-when failed-when run-once restart-on grow-claims retain create-only keep-live watch-fields".Split(' '))
        {
            var annotated = scene.ConfigMap();
            annotated["metadata"]!["annotations"] = new JsonObject { [$"applyd.io/{key}"] = "true" };
            Contains("option_annotations", (await Fails(ErrorKind.Unsupported, () => sidecar.Client.ApplyAsync([annotated]))).Message);
            Contains("option_annotations", (await Fails(ErrorKind.Unsupported, () => sidecar.Client.DeleteAsync([annotated]))).Message);
        }

        Sequence(["GetInfo"], sidecar.Calls.Select(call => call.Method).Distinct());
    }

    public async Task the_condition_is_made_here_for_an_older_sidecar_and_for_a_call_that_breaks_after_its_summary()
    {
        var summary = new Summary { Ready = true, Condition = new() { Type = "Ready", Status = "True", Reason = "Ready" } };
        await using var older = new ScriptedSidecar(StatusCode.OK, Success);
        await using var broken = new ScriptedSidecar(StatusCode.Internal, new ApplyResponse { Summary = summary });

        var outcome = await older.Client.ApplyAsync([scene.ConfigMap()]);
        var failure = await Fails(ErrorKind.Unavailable, () => broken.Client.ApplyAsync([scene.ConfigMap()]));

        Sequence([new Condition("Ready", "True", "Ready")], outcome.Conditions());
        That(failure.Outcome.Conditions() is [{ Status: "False", Reason: "Unavailable" }]);
    }

    public async Task finalize_carries_its_options_and_is_unsupported_by_an_older_sidecar()
    {
        await using var sidecar = new ScriptedSidecar(StatusCode.Unimplemented);
        var options = new FinalizeOptions { Namespace = "shop", DryRun = true, AllowDataLoss = true };

        var refusal = await Fails(ErrorKind.Unsupported, () => sidecar.Client.FinalizeAsync(scene.ConfigMap(), options));

        Contains("upgrade it", refusal.Message);
        var request = FinalizeRequest.Parser.ParseFrom(sidecar.Calls.Single().Request);
        That(request is { Owner.Name: "settings", FieldManager: "test", Namespace: "shop", DryRun: true, AllowDataLoss: true });
    }

    public async Task a_call_over_the_limit_is_too_large()
    {
        using var small = await FakeCluster.StartAsync(new() { Flags = ["--max-call-bytes", "65536"] });

        foreach (var size in new[] { 100_000, 8_000_000 })
        {
            That(!(await Fails(ErrorKind.TooLarge, () => small.Client.ApplyAsync([scene.ConfigMap(new string('x', size))]))).Retryable);
        }
    }
}
