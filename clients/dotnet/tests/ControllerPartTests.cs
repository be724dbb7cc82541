using Applyd.KubeOps;
using k8s.Models;

namespace Applyd.Tests;

/// <summary>Decisions of the KubeOps adapter that only a clock or a lost connection would show from outside.</summary>
internal static class ControllerPartTests
{
    public static Task an_entity_is_requeued_as_applyd_advises_or_else_polled_unless_it_is_watched()
    {
        var advice = TimeSpan.FromSeconds(3);
        (Summary Summary, TimeSpan? Pause)[] cases =
        [
            (new() { Ready = true, Watched = true }, null),
            (new() { Ready = false, Watched = true }, null),
            (new() { Ready = true }, TimeSpan.FromMinutes(5)),
            (new() { RetryAfter = Google.Protobuf.WellKnownTypes.Duration.FromTimeSpan(advice) }, advice),
            (new() { Watched = true, Error = new() { Kind = ErrorKind.Forbidden } }, TimeSpan.FromSeconds(20)),
            (new() { Error = new() { Kind = ErrorKind.Unavailable, Retryable = true } }, TimeSpan.FromSeconds(5)),
        ];

        Sequence([.. cases.Select(row => row.Pause)], cases.Select(row => Requeue.After(new([new() { Summary = row.Summary }]), 2)));
        return Task.CompletedTask;
    }

    public static Task the_pause_after_a_failure_doubles_up_to_five_minutes()
    {
        Sequence([5.0, 10, 160, 300, 300], new[] { 0, 1, 5, 6, int.MaxValue }.Select(count => Requeue.Backoff(count).TotalSeconds));
        return Task.CompletedTask;
    }

    public static Task the_default_finalizer_has_a_domain()
    {
        var options = new ControllerOptions { FieldManager = "operator" };
        Equal("example.com/cleanup", new CallOptions<Site>(options).Finalizer);
        Equal("applyd.io/cleanup", new CallOptions<k8s.Models.V1Deployment>(options).Finalizer);
        Equal("applyd.io/cleanup", new CallOptions<V1ConfigMap>(options).Finalizer);
        return Task.CompletedTask;
    }

    public static async Task after_a_lost_connection_live_objects_wait_for_the_next_stream_and_are_only_its_own()
    {
        var cache = new MemberCache();
        cache.Observe(Member("gone"));
        cache.Observe(Synced);
        cache.Observe(new(new() { Health = new() }) { Error = new() { Kind = ErrorKind.Unavailable } });

        var live = cache.WhenSyncedAsync("owner", CancellationToken.None);
        cache.Observe(Member("kept"));

        That(!live.IsCompleted);
        cache.Observe(Synced);
        Sequence(["kept"], (await live).References.Select(named => named.Name));
    }

    public static async Task an_object_that_applyd_could_not_send_does_not_pass_for_absent()
    {
        var cache = new MemberCache();
        cache.Observe(Member("large"));
        cache.Observe(Synced);

        var live = await cache.WhenSyncedAsync("owner", CancellationToken.None);

        await Throws<InvalidOperationException>(() => Task.FromResult(live.Find<JsonObject>("Secret", "large")));
    }

    private static WatchEvent Synced => new(new() { Synced = new() });

    private static WatchEvent Member(string name) =>
        new(new() { Member = new() { Owner = new() { Uid = "owner" }, Object = new() { ApiVersion = "v1", Kind = "Secret", Name = name } } });
}
