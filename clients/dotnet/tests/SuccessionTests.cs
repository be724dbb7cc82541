using System.Diagnostics.CodeAnalysis;
using Applyd.KubeOps;
using k8s;
using k8s.Models;
using KubeOps.Abstractions.Entities;
using KubeOps.KubernetesClient;

namespace Applyd.Tests;

/// <summary>The KubeOps adapter at the end of an entity, of a field manager, and of a former operator.</summary>
internal sealed class SuccessionTests(Scene scene)
{
    private IApplydClient Client => scene.Cluster.Client;

    private object Role => new { apiVersion = "rbac.authorization.k8s.io/v1", kind = "ClusterRole", metadata = new { name = scene.Namespace } };

    private static ControllerOptions Renamed => new() { FieldManager = "operator", PreviousSets = [new() { FieldManager = "former" }] };

    public async Task the_finalizer_stays_until_what_the_collector_cannot_delete_is_gone()
    {
        await scene.ApplySiteAsync();
        await using var running = await Operator.StartAsync(scene, _ => new([Role]));
        var site = await scene.ReachesAsync("Ready");
        SameJson("""["example.com/cleanup"]""", site["metadata"]!["finalizers"]);
        await Client.PatchAsync(Role, Patch.Merge("metadata: {finalizers: [example.com/held]}"));

        await scene.DeleteSiteAsync();

        await Eventually(() => running.Log.Contains("with failures"));
        That(await scene.ExistsAsync(site));
        await Client.PatchAsync(Role, Patch.Merge("metadata: {finalizers: null}"));
        await Eventually(async () => !await scene.ExistsAsync(site));
        await scene.IsAbsentAsync(Role);
        await Eventually(() => running.Log.Contains("finalized with"));
        That(!running.Log.Contains("Error: "), running.Log);
    }

    public async Task a_failed_clean_up_shows_in_the_condition_and_is_retried()
    {
        await scene.ApplySiteAsync();
        await using var running = await Operator.StartAsync(scene, _ => new([Role]));
        var site = await scene.ReachesAsync("Ready");
        await scene.Cluster.FailRequestsAsync(new() { Count = 1, HttpStatus = 403, Verb = "delete", Kind = "ClusterRole" });

        await scene.DeleteSiteAsync();

        await scene.ReachesAsync("Forbidden");
        await Eventually(async () => !await scene.ExistsAsync(site));
    }

    public async Task an_orphaning_deletion_leaves_the_objects()
    {
        await scene.ApplySiteAsync();
        await using var running = await Operator.StartAsync(scene, _ => new([Role, scene.ConfigMap()]));
        var site = await scene.ReachesAsync("Ready");

        await scene.DeleteSiteAsync(orphan: true);

        await Eventually(async () => !await scene.ExistsAsync(site));
        That(await scene.ExistsAsync(Role) && await scene.ExistsAsync(scene.ConfigMap()));
    }

    public async Task a_deletion_before_the_first_reconcile_under_a_new_name_cleans_up_under_the_old()
    {
        var site = await scene.ApplySiteAsync();
        await Client.ApplyAsync([Role], new() { FieldManager = "former", Owner = site, Prune = true, Finalizer = "example.com/cleanup" });
        await scene.DeleteSiteAsync();

        await using var running = await Operator.StartAsync(scene, _ => throw new InvalidOperationException("called"), Renamed);

        await Eventually(async () => !await scene.ExistsAsync(site));
        await scene.IsAbsentAsync(Role);
        That(!running.Log.Contains("called"));
    }

    public async Task a_renamed_manager_leaves_no_stale_condition_and_no_object()
    {
        var site = await scene.ApplySiteAsync();
        await Client.ApplyAsync([scene.ConfigMap(), scene.ConfigMap(name: "old")], new() { FieldManager = "former", Owner = site, Prune = true });
        await Client.ApplyStatusAsync(
            site, [new Condition("Ready", "False", "Old"), new Condition("Stale", "True", "Old")], options: new() { FieldManager = "former" });

        await using var running = await Operator.StartAsync(scene, _ => new([scene.ConfigMap()]), Renamed);

        Equal(1, (await scene.ReachesAsync("Ready"))["status"]!["conditions"]!.AsArray().Count);
        await scene.IsAbsentAsync(scene.ConfigMap(name: "old"));
    }

    public async Task an_operator_that_saved_its_objects_is_succeeded_after_a_dry_run()
    {
        var (secret, leftover) = (scene.Object("v1", "Secret", "login"), scene.ConfigMap(name: "leftover"));
        await scene.ApplySiteAsync();
        using var former = new KubernetesClient(KubernetesClientConfiguration.BuildConfigFromConfigFile(scene.Cluster.Kubeconfig));
        await SaveAsAFormerOperatorAsync(former);
        var before = await scene.LiveAsync(secret);
        Desired Function(Site site) =>
            new([new Item(scene.Object("v1", "Secret", "login", """{"stringData": {"password": "new"}}""")) { KeepLive = [".data.password"] }]);
        ControllerOptions Options(bool dryRun) => new() { FieldManager = "operator", TakeOver = new() { Kinds = { "ConfigMap" } }, DryRun = dryRun };

        await scene.Cluster.TakeWritesAsync();
        await using (var trial = await Operator.StartAsync(scene, Function, Options(dryRun: true)))
        {
            await Eventually(() => trial.Log.Contains("Completed reconciliation"));
            Contains("Secret login would be Configured", trial.Log);
            Contains("ConfigMap leftover would be Deleted", trial.Log);
            That(await scene.Cluster.TakeWritesAsync() is []);
        }

        await using (await Operator.StartAsync(scene, Function, Options(dryRun: false)))
        {
            SameJson("\"stale\"", (await scene.ReachesAsync("Ready"))["status"]!["url"]);
        }

        var after = await scene.LiveAsync(secret);
        Equal(($"{before["metadata"]!["uid"]}", $"{before["data"]}"), ($"{after["metadata"]!["uid"]}", $"{after["data"]}"));
        await scene.IsAbsentAsync(leftover);

        string[] names = ["unknown", "kubernetes-csharp"];
        await using var migrating = await Operator.StartAsync(scene, Function, new() { FieldManager = "operator", MigrateFrom = names });

        await Eventually(async () => (await scene.ReachesAsync("Ready"))["status"]!["url"] is null);
        SameJson("\"saved\"", (await scene.ReachesAsync("Ready"))["spec"]!["host"]);
    }

    // It writes the Site's spec and status too, all under the one manager that every KubeOps client has.
    [SuppressMessage("Performance", "CA1859", Justification = "Only the interface has SaveAsync.")]
    private async Task SaveAsAFormerOperatorAsync(IKubernetesClient former)
    {
        var site = (await former.GetAsync<Site>("shop", scene.Namespace))!;
        site.Spec.Host = "saved";
        await former.SaveAsync(site);
        var status = new V1Patch("""{"status": {"url": "stale"}}""", V1Patch.PatchType.MergePatch);
        await former.ApiClient.CustomObjects.PatchNamespacedCustomObjectStatusAsync(status, "example.com", "v1", scene.Namespace, "sites", "shop");

        V1ObjectMeta Named(string name) => new() { Name = name, NamespaceProperty = scene.Namespace };
        var password = new Dictionary<string, byte[]> { ["password"] = "old"u8.ToArray() };
        await former.SaveAsync(new k8s.Models.V1Secret { Metadata = Named("login"), Data = password }.Initialize().WithOwnerReference(site));
        await former.SaveAsync(new V1ConfigMap { Metadata = Named("leftover") }.Initialize().WithOwnerReference(site));
    }
}
