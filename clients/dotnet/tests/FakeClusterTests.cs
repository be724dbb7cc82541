using System.Diagnostics;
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
        var server = Regex.Match(await File.ReadAllTextAsync(Cluster.Kubeconfig), @"http://127\.0\.0\.1:\d+").Value;
        using var http = new HttpClient(new SocketsHttpHandler { UseProxy = false });

        var live = JsonNode.Parse(await http.GetStringAsync($"{server}/api/v1/namespaces/{scene.Namespace}/configmaps/settings"));

        Json("""{"colour": "blue"}""", live?["data"]);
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
}
