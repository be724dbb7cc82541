namespace Applyd.Tests;

/// <summary>Ordering, jobs, restarts and upgrades.</summary>
internal sealed class RolloutTests(Scene scene)
{
    private IApplydClient Client => scene.Cluster.Client;

    public async Task an_object_waits_for_a_job_that_runs_once()
    {
        Item[] objects = [new(Job()) { RunOnce = true }, new(scene.Deployment()) { After = ["Job/migrate"] }];

        var waiting = await Client.ApplyAsync(objects);
        await scene.Cluster.MarkReadyAsync(Job());
        var released = await Client.ApplyAsync(objects);
        await Client.DeleteAsync([Job()]);

        Equal(("1 Created, 1 Waiting; not ready", 1u), ($"{waiting}", waiting.Summary!.Waiting));
        Contains("migrate", waiting.Result("Deployment", "web").Readiness.Reason);
        Equal("1 Created, 1 Unchanged; not ready", $"{released}");
        Equal("2 Unchanged; not ready", $"{await Client.ApplyAsync(objects)}");
    }

    public async Task a_deployment_that_gave_up_is_failed()
    {
        await Client.ApplyAsync([scene.Deployment()]);

        await scene.Cluster.MarkFailedAsync(scene.Deployment(), "No such image");

        That((await Client.ApplyAsync([scene.Deployment()])).Conditions() is [{ Status: "False", Reason: "Failed" }]);
    }

    public async Task readiness_can_be_given_for_an_object_or_a_kind()
    {
        var (ready, failed) = ("self.data.colour == 'green'", "self.data.colour == 'red'");
        var byKind = new ApplyOptions { ReadinessRules = [new() { Kind = "ConfigMap", ReadyWhen = ready, FailedWhen = failed }] };

        foreach (var (colour, reason) in new[] { ("amber", "Progressing"), ("green", "Ready"), ("red", "Failed") })
        {
            var item = new Item(scene.ConfigMap(colour)) { ReadyWhen = ready, FailedWhen = failed };
            Equal(reason, (await Client.ApplyAsync([item])).Conditions()[0].Reason);
            Equal(reason, (await Client.ApplyAsync([scene.ConfigMap(colour)], byKind)).Conditions()[0].Reason);
        }
    }

    public async Task a_changed_config_map_restarts_the_pods()
    {
        var web = new Item(scene.Deployment()) { RestartOn = ["ConfigMap/settings"] };
        await Client.ApplyAsync([scene.ConfigMap(), web]);

        Equal("2 Unchanged; not ready", $"{await Client.ApplyAsync([scene.ConfigMap(), web])}");
        Equal("2 Configured; not ready", $"{await Client.ApplyAsync([scene.ConfigMap("red"), web])}");
    }

    public async Task a_renamed_set_is_pruned_once_the_new_is_ready()
    {
        await Client.ApplyAsync([scene.ConfigMap()], new() { FieldManager = "old", Namespace = scene.Namespace, Prune = true, SetName = "former" });
        var renamed = new ApplyOptions
        {
            Namespace = scene.Namespace,
            Prune = true,
            SetName = "web",
            PreviousSets = [new() { FieldManager = "old", SetName = "former" }],
            PruneWhenReady = true,
        };

        Equal("1 Created, 1 Waiting; not ready", $"{await Client.ApplyAsync([scene.Deployment()], renamed)}");
        await scene.Cluster.MarkReadyAsync(scene.Deployment());
        Equal("1 Unchanged, 1 Deleted; ready", $"{await Client.ApplyAsync([scene.Deployment()], renamed)}");
    }

    public async Task one_object_is_adopted()
    {
        var owner = await scene.CreateDatabaseAsync();
        await Client.ApplyAsync([scene.ConfigMap(), scene.ConfigMap(name: "theirs")], new() { FieldManager = "person" });
        object[] objects = [new Item(scene.ConfigMap()) { Adopt = true }, scene.ConfigMap(name: "theirs")];

        var outcome = (await Fails(ErrorKind.NotOwned, () => Client.ApplyAsync(objects, new() { Owner = owner }))).Outcome;

        Equal(ResultAction.Configured, outcome.Result("ConfigMap", "settings").Action);
        Equal("NotOwned", outcome.Conditions()[0].Reason);
    }

    public async Task an_event_that_cannot_be_recorded_is_a_warning()
    {
        var owner = await scene.CreateDatabaseAsync();
        await scene.Cluster.FailRequestsAsync(new() { Count = 9, HttpStatus = 403, Kind = "Event", Namespace = scene.Namespace });

        var outcome = await Client.ApplyAsync([scene.ConfigMap()], new() { Owner = owner, RecordEvents = true });

        Contains("Event", outcome.Summary!.Warnings.Single());
    }

    public async Task a_helm_hook_runs_first()
    {
        var hook = Job();
        hook["metadata"]!["annotations"] = new JsonObject { ["helm.sh/hook"] = "pre-install" };
        var chart = new ApplyOptions { Namespace = scene.Namespace, Prune = true, SetName = "chart", HelmHooks = true };

        var outcome = await Client.ApplyAsync([scene.Deployment(), hook], chart);

        Equal(ResultAction.Waiting, outcome.Result("Deployment", "web").Action);
    }

    private JsonObject Job() => scene.Object("batch/v1", "Job", "migrate", """
        {"spec": {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "web:1"}]}}}}
        """);
}
