using System.Diagnostics;
using System.Net.Http.Headers;
using System.Text.RegularExpressions;

namespace Applyd.Tests;

/// <summary>The test support itself.</summary>
internal sealed class FakeClusterTests(Scene scene)
{
    private FakeCluster Cluster => scene.Cluster;

    public async Task marking_an_object_ready_ends_a_wait()
    {
        var events = new List<ApplyResponse>();
        await foreach (var response in Cluster.Client.ApplyEventsAsync([scene.Deployment()], new() { Wait = TimeSpan.FromMinutes(1) }))
        {
            events.Add(response);
            if (response.Result is not null)
            {
                await Cluster.MarkReadyAsync(scene.Deployment());
            }
        }

        var outcome = new Outcome(events);
        That(outcome.Ready);
        Equal((ReadyState.InProgress, ReadyState.Ready), (outcome.Results[0].Readiness.State, outcome.ReadinessOf(outcome.Results[0])?.State));
    }

    public async Task an_object_can_be_marked_failed()
    {
        await Fails(ErrorKind.NotFound, () => Cluster.MarkFailedAsync(scene.Deployment(), "No such image"));
        await Cluster.Client.ApplyAsync([scene.Deployment()]);

        await Cluster.MarkFailedAsync(scene.Deployment(), "No such image");

        Equal(ReadyState.Failed, (await Cluster.Client.ApplyAsync([scene.Deployment()])).Results[0].Readiness.State);
    }

    public async Task requests_can_be_made_to_fail()
    {
        await Cluster.FailRequestsAsync(new() { Count = 1, HttpStatus = 403, Verb = "patch", Namespace = scene.Namespace });

        await Fails(ErrorKind.Forbidden, () => Cluster.Client.ApplyAsync([scene.ConfigMap()]));
        await Gives(ResultAction.Created, Cluster.Client.ApplyAsync([scene.ConfigMap()]));
    }

    public async Task a_reset_empties_the_cluster()
    {
        await Cluster.Client.ApplyAsync([scene.ConfigMap()]);

        await Cluster.ResetAsync();

        await scene.IsAbsentAsync(scene.ConfigMap());
    }

    public async Task the_kubeconfig_leads_to_the_same_objects()
    {
        await Cluster.Client.ApplyAsync([scene.ConfigMap()]);
        using var http = await PlainClientAsync();

        var live = JsonNode.Parse(await http.GetStringAsync($"api/v1/namespaces/{scene.Namespace}/configmaps/settings"));

        SameJson("""{"colour": "blue"}""", live?["data"]);
    }

    public async Task workloads_become_ready_by_themselves_only_while_that_is_on()
    {
        await Cluster.AutoReadyAsync();
        That((await Cluster.Client.ApplyAsync([scene.Deployment()], new() { Wait = TimeSpan.FromMinutes(1) })).Ready);

        await Cluster.AutoReadyAsync(false);
        await Cluster.Client.PatchAsync(scene.Deployment(), Patch.Merge("spec: {minReadySeconds: 1}"));

        That(!(await Cluster.Client.ApplyAsync([scene.Deployment()])).Ready);
    }

    public async Task a_restore_brings_back_the_snapshot_of_that_name()
    {
        await Cluster.Client.ApplyAsync([scene.ConfigMap("blue")]);
        await Cluster.SnapshotAsync("blue");
        await Cluster.Client.ApplyAsync([scene.ConfigMap("red"), scene.Deployment()]);
        await Cluster.SnapshotAsync();

        await Cluster.RestoreAsync("blue");

        SameJson("""{"colour": "blue"}""", (await scene.LiveAsync(scene.ConfigMap()))["data"]);
        await scene.IsAbsentAsync(scene.Deployment());
        await Cluster.RestoreAsync();
        SameJson("""{"colour": "red"}""", (await scene.LiveAsync(scene.ConfigMap()))["data"]);
        await Fails(ErrorKind.NotFound, () => Cluster.RestoreAsync("green"));
    }

    public async Task each_write_is_taken_once()
    {
        await Cluster.TakeWritesAsync();

        await Cluster.Client.ApplyAsync([scene.ConfigMap()]);

        That(await Cluster.TakeWritesAsync() is [{ Verb: "patch", Object.Name: "settings", FieldManager: "test", Changed: true }]);
        That(await Cluster.TakeWritesAsync() is []);
    }

    public async Task a_list_of_writes_that_is_not_whole_is_an_error()
    {
        await Cluster.TakeWritesAsync();
        await Cluster.Client.ApplyAsync([scene.ConfigMap()]);
        using var http = await PlainClientAsync();

        for (var sent = 0; sent < 10_000; sent++)
        {
            using var nothing = new StringContent("{}", new MediaTypeHeaderValue("application/merge-patch+json"));
            (await http.PatchAsync($"api/v1/namespaces/{scene.Namespace}/configmaps/settings", nothing)).EnsureSuccessStatusCode().Dispose();
        }

        Contains("oldest 1 ", (await Throws<InvalidOperationException>(() => Cluster.TakeWritesAsync())).Message);
    }

    public async Task the_roles_of_the_rights_that_were_used_suffice_for_a_service_account()
    {
        var binding = scene.Object("rbac.authorization.k8s.io/v1", "RoleBinding", "painter", """
            {"roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "painter"},
             "subjects": [{"kind": "ServiceAccount", "name": "painter"}]}
            """);
        await Cluster.TakeRightsAsync();
        await Cluster.Client.ApplyAsync([scene.ConfigMap()]);
        var used = await Cluster.TakeRightsAsync("painter");
        await Cluster.Client.ApplyAsync([used.Roles, binding, scene.Object("v1", "ServiceAccount", "painter")]);

        await Cluster.ActAsAsync("painter", scene.Namespace);

        That(used.Rights.Any(right => right is { Verb: "patch", Resource: "configmaps" }));
        await Gives(ResultAction.Created, Cluster.Client.ApplyAsync([scene.ConfigMap(name: "another")]));
        await Fails(ErrorKind.Forbidden, () => Cluster.Client.ApplyAsync([scene.Deployment()]));
        await Cluster.ActAsAdministratorAsync();
        await Gives(ResultAction.Created, Cluster.Client.ApplyAsync([scene.Deployment()]));
    }

    public async Task acting_as_nobody_is_refused()
    {
        await Fails(ErrorKind.NotFound, () => Cluster.ActAsAsync("absent", scene.Namespace));
        await Throws<ArgumentException>(() => Cluster.ActAsAsync(""));
    }

    public static async Task the_environment_names_the_newest_cluster_that_runs()
    {
        static (string?, string?) Named() => (Environment.GetEnvironmentVariable("KUBECONFIG"), Environment.GetEnvironmentVariable("APPLYD_ENDPOINT"));
        var before = Named();
        using var first = await FakeCluster.StartAsync();
        using var second = await FakeCluster.StartAsync();
        using var third = await FakeCluster.StartAsync();
        using var aside = await FakeCluster.StartAsync(new() { SetEnvironment = false });

        first.Dispose();
        Equal((third.Kubeconfig, third.Endpoint), Named());
        third.Dispose();
        Equal((second.Kubeconfig, second.Endpoint), Named());
        second.Dispose();
        Equal(before, Named());
    }

    public static async Task a_test_in_a_pod_does_not_find_the_cluster_around_it()
    {
        Environment.SetEnvironmentVariable("KUBERNETES_SERVICE_HOST", "around");

        using (await FakeCluster.StartAsync())
        {
            Equal(null, Environment.GetEnvironmentVariable("KUBERNETES_SERVICE_HOST"));
        }

        Equal("around", Environment.GetEnvironmentVariable("KUBERNETES_SERVICE_HOST"));
        Environment.SetEnvironmentVariable("KUBERNETES_SERVICE_HOST", null);
    }

    public static async Task disposal_leaves_no_process_and_no_file()
    {
        var cluster = await FakeCluster.StartAsync();
        using var process = Process.GetProcessById(cluster.ProcessId);

        cluster.Dispose();
        cluster.Dispose();

        That(process.HasExited && !Path.Exists(Path.GetDirectoryName(cluster.Kubeconfig)));
    }

    public static async Task a_failed_start_says_why()
    {
        var absent = await Throws<InvalidOperationException>(() => FakeCluster.StartAsync(new() { Binary = Path.Combine(AppContext.BaseDirectory, "absent") }));
        var refused = await Throws<InvalidOperationException>(() => FakeCluster.StartAsync(new() { Flags = ["--no-such-flag"] }));

        Contains("APPLYD_BIN", absent.Message);
        Contains("--no-such-flag", refused.Message);
    }

    private async Task<HttpClient> PlainClientAsync() => new(new SocketsHttpHandler { UseProxy = false })
    {
        BaseAddress = new(Regex.Match(await File.ReadAllTextAsync(Cluster.Kubeconfig), @"http://127\.0\.0\.1:\d+").Value),
    };
}
