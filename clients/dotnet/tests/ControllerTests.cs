using System.Collections.Concurrent;
using Applyd.KubeOps;
using k8s.Models;
using KubeOps.Abstractions.Entities;
using KubeOps.Operator;
using Microsoft.Extensions.DependencyInjection;

namespace Applyd.Tests;

/// <summary>The KubeOps adapter's reconcile: triggers, status, failures and retries.</summary>
internal sealed class ControllerTests(Scene scene)
{
    private IApplydClient Client => scene.Cluster.Client;

    public async Task a_child_that_is_edited_or_deleted_is_repaired()
    {
        await scene.ApplySiteAsync();
        await using var running = await Operator.StartAsync(scene, _ => new([scene.ConfigMap("blue"), null]));
        var site = await scene.ReachesAsync("Ready");

        await Client.PatchAsync(scene.ConfigMap(), Patch.Merge("data: {colour: red}"));
        await Eventually(async () => (string?)(await scene.LiveAsync(scene.ConfigMap()))["data"]!["colour"] == "blue");
        await Client.DeleteAsync([scene.ConfigMap()]);
        await Eventually(() => scene.ExistsAsync(scene.ConfigMap()));

        Equal(null, site["metadata"]!["finalizers"]);
        Contains("triggered as Drifted", running.Log);
        Contains("triggered as Deleted", running.Log);
    }

    public async Task the_status_follows_a_childs_readiness()
    {
        await scene.ApplySiteAsync();
        await using var running = await Operator.StartAsync(scene, _ => new([scene.Deployment()]) { Status = new { url = "here" } });
        SameJson("\"here\"", (await scene.ReachesAsync("Progressing"))["status"]!["url"]);

        await scene.Cluster.MarkReadyAsync(scene.Deployment());

        SameJson("\"True\"", Sites.Ready(await scene.ReachesAsync("Ready"))!["status"]);
        await Eventually(async () => (await scene.EventsAsync()).Any(recorded => recorded.Message.Contains("Deployment")));
    }

    public async Task a_failed_apply_reaches_the_status_with_the_functions_fields()
    {
        await scene.ApplySiteAsync();
        var misspelt = scene.Object("v1", "ConfigMap", "misspelt", """{"date": {}}""");

        await using var running = await Operator.StartAsync(scene, _ => new([misspelt]) { Status = new { url = "here" } });

        SameJson("\"here\"", (await scene.ReachesAsync("Invalid"))["status"]!["url"]);
    }

    public async Task a_status_that_the_schema_refuses_leaves_no_stale_ready()
    {
        await scene.ApplySiteAsync();
        await using var running = await Operator.StartAsync(
            scene, site => new([scene.ConfigMap()]) { Status = new { url = site.Spec.Version == "1" ? "here" : (object)17 } });
        await scene.ReachesAsync("Ready");

        await scene.ApplySiteAsync("2");

        var site = await scene.ReachesAsync("ReconcileError");
        SameJson("\"here\"", site["status"]!["url"]);
        Contains("status.url", Sites.Ready(site)!.ToJsonString());
    }

    public async Task a_throw_keeps_the_objects_and_the_status_fields_and_tells_no_secret()
    {
        await scene.ApplySiteAsync();
        var broken = true;
        await using var running = await Operator.StartAsync(scene, site => site.Spec.Version == "2" && broken
            ? throw new FormatException("hunter2")
            : new([scene.ConfigMap()]) { Status = new { url = "here" } });
        await scene.ReachesAsync("Ready");

        await scene.ApplySiteAsync("2");

        var site = await scene.ReachesAsync("ReconcileError");
        SameJson("\"here\"", site["status"]!["url"]);
        That(await scene.ExistsAsync(scene.ConfigMap()) && !site.ToJsonString().Contains("hunter2"));
        await Eventually(async () => (await scene.EventsAsync()).Any(recorded => recorded is { Reason: "ReconcileError", Type: "Warning" }));
        That(!(await scene.EventsAsync()).Any(recorded => recorded.Message.Contains("hunter2")));
        That(running.Log.Split('\n').Where(line => line.Contains("hunter2")).All(line => line.StartsWith("Debug", StringComparison.Ordinal)));

        broken = false;
        await scene.ReachesAsync("Ready");
    }

    public async Task a_throw_in_the_first_reconcile_reaches_the_status()
    {
        await scene.ApplySiteAsync();

        await using var running = await Operator.StartAsync(scene, async (_, live) => new([await live()]));

        Contains("InvalidOperationException", Sites.Ready(await scene.ReachesAsync("ReconcileError"))!.ToJsonString());
        Contains("ControllerOptions.LiveObjects", running.Log);
    }

    public async Task giving_nothing_wipes_the_set_only_if_that_is_allowed()
    {
        Desired Function(Site site) => new([site.Spec.Version == "1" ? scene.ConfigMap() : null]);
        await scene.ApplySiteAsync();
        await using (await Operator.StartAsync(scene, Function))
        {
            await scene.ReachesAsync("Ready");
            await scene.ApplySiteAsync("2");
            await scene.ReachesAsync("Invalid");
            That(await scene.ExistsAsync(scene.ConfigMap()));
        }

        await using var allowed = await Operator.StartAsync(scene, Function, new() { FieldManager = "operator", AllowEmpty = true });

        await scene.ReachesAsync("Ready");
        await scene.IsAbsentAsync(scene.ConfigMap());
    }

    public async Task a_failed_status_write_hides_nothing_and_is_retried()
    {
        await scene.ApplySiteAsync();
        await scene.Cluster.FailRequestsAsync(new() { Count = 1, HttpStatus = 500, Verb = "patch", Kind = "Site", Message = "status is down" });

        await using var running = await Operator.StartAsync(scene, _ => new([scene.Object("v1", "ConfigMap", "misspelt", """{"date": {}}""")]));

        await Eventually(() => running.Log.Contains("status is down"));
        Contains("shop: Invalid", running.Log);
        await scene.ReachesAsync("Invalid");
    }

    public async Task an_owner_that_vanishes_during_its_reconcile_is_no_failure()
    {
        await scene.ApplySiteAsync();

        await using var running = await Operator.StartAsync(scene, async (_, _) =>
        {
            await scene.DeleteSiteAsync();
            return new([scene.ConfigMap()]);
        });

        await Eventually(() => running.Log.Split("Completed reconciliation").Length > 2);
        That(!running.Log.Contains("with failures") && !running.Log.Contains("Error: "), running.Log);
    }

    public async Task the_function_sees_its_live_objects_from_the_first_reconcile_on()
    {
        var owner = await scene.ApplySiteAsync();
        await Client.ApplyAsync([scene.ConfigMap("green")], new() { FieldManager = "operator", Owner = owner, Prune = true });
        var seen = new ConcurrentQueue<LiveObjects>();
        Function function = async (site, live) =>
        {
            seen.Enqueue(await live());
            return new([scene.ConfigMap("green")]);
        };
        await using var running = await Operator.StartAsync(scene, function, new() { FieldManager = "operator", LiveObjects = true });
        await scene.ReachesAsync("Ready");

        await Client.DeleteAsync([scene.ConfigMap()]);

        Equal("green", seen.First().Find<V1ConfigMap>("ConfigMap", "settings")?.Data["colour"]);
        Sequence(["settings"], seen.First().References.Select(named => named.Name));
        await Eventually(() => seen.Any(live => live.Find<V1ConfigMap>("ConfigMap", "settings") is null));
    }

    public async Task a_change_of_what_was_read_is_reconciled()
    {
        await scene.ApplySiteAsync();
        var source = scene.ConfigMap("blue", name: "source");
        await Client.ApplyAsync([source]);
        await using var running = await Operator.StartAsync(scene, async (_, _) =>
        {
            var read = await scene.LiveAsync(source);
            return new([scene.ConfigMap((string)read["data"]!["colour"]!)]) { Reads = [read] };
        });
        await scene.ReachesAsync("Ready");

        await Client.ApplyAsync([scene.ConfigMap("red", name: "source")]);

        await Eventually(async () => (string?)(await scene.LiveAsync(scene.ConfigMap()))["data"]!["colour"] == "red");
    }

    public async Task a_trigger_does_not_reach_past_the_controllers_selector()
    {
        var ignored = await scene.ApplySiteAsync(name: "ignored");
        var child = scene.ConfigMap(name: "ignored");
        await Client.PatchAsync(ignored, Patch.Merge("metadata: {labels: {ignored: 'true'}}"));
        await scene.ApplySiteAsync();
        await using var running = await Operator.StartAsync(scene, site => new([scene.ConfigMap(name: site.Name())]));
        await scene.ReachesAsync("Ready");
        await Client.ApplyAsync([child], new() { FieldManager = "operator", Owner = ignored, Prune = true });

        // Both triggers come from one watch of ConfigMaps, so the second's repair shows that the first has been seen.
        await Client.DeleteAsync([child]);
        await Client.DeleteAsync([scene.ConfigMap(name: "shop")]);
        await Eventually(() => scene.ExistsAsync(scene.ConfigMap(name: "shop")));

        That(!running.Log.Contains("/ignored"), running.Log);
    }

    public static async Task a_registration_that_cannot_work_is_refused()
    {
        var options = new ControllerOptions { FieldManager = "operator" };
        var usual = new ServiceCollection().AddKubernetesOperator();
        var once = new ServiceCollection().AddKubernetesOperator(settings => settings.AutoAttachFinalizers = false).AddApplyd<Site>(options);

        Contains("AutoAttachFinalizers", (await Throws<InvalidOperationException>(() => Task.FromResult(usual.AddApplyd<Site>(options)))).Message);
        Contains("already", (await Throws<InvalidOperationException>(() => Task.FromResult(once.AddApplyd<Site>(options)))).Message);
    }

    public static async Task two_controllers_of_a_kind_cannot_both_take_over()
    {
        var options = new ControllerOptions { FieldManager = "operator", TakeOver = new() };
        var first = new ServiceCollection().AddKubernetesOperator(settings => settings.AutoAttachFinalizers = false).AddApplyd<Site>(options);

        Contains("leftovers", (await Throws<InvalidOperationException>(() => Task.FromResult(first.AddApplyd<NewerSite>(options)))).Message);
    }

    [KubernetesEntity(Group = "example.com", ApiVersion = "v2", Kind = "Site")]
    private sealed class NewerSite : CustomKubernetesEntity;
}
