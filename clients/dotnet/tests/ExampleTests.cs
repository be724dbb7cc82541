using System.Diagnostics;
using System.Text.RegularExpressions;
using Applyd.KubeOps;
using Applyd.KubeOps.Testing;
using k8s;
using KubeOps.KubernetesClient;
using KubeOps.Operator;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;

namespace Applyd.Tests;

/// <summary>The example operator.</summary>
internal sealed class ExampleTests(Scene scene)
{
    public async Task the_tutorials_operator_makes_a_site_ready_under_the_tutorials_role()
    {
        var project = Directory.CreateTempSubdirectory("applyd-");
        try
        {
            var deploy = project.CreateSubdirectory("deploy").FullName;
            foreach (var file in Directory.EnumerateFiles(Path.Combine(AppContext.BaseDirectory, "data", "site")))
            {
                File.Copy(file, Path.Combine(deploy, Path.GetFileName(file)));
            }

            await PrintRoleAsync(project.FullName);
            await TutorialsTestAsync(deploy);
        }
        finally
        {
            project.Delete(recursive: true);
        }
    }

    public static async Task the_manifests_are_those_of_the_other_languages()
    {
        using var cluster = await FakeCluster.StartAsync();
        var shop = KubernetesYaml.Deserialize<Site>(Scene.Read("site/shop.yaml"));
        var manifests = new Parts(shop).All.Select(part => part is Item item ? item.Content : part);
        await cluster.Client.ApplyAsync([Scene.Read("site/children.yaml")]);

        // Under one manager, a field that is missing here would be removed, and one too many would be added.
        var outcome = await cluster.Client.ApplyAsync(manifests, new() { DryRun = true });

        Equal("1 Configured, 7 Unchanged; not ready", outcome.ToString());
        Sequence([".data.password"], outcome.Diffs.Single().Changes.Select(change => change.Path));
    }

    public static Task a_site_without_a_host_has_no_ingress_and_its_services_url()
    {
        var parts = new Parts(new() { Metadata = new() { Name = "shop", NamespaceProperty = "retail" } });

        Equal((7, "http://shop.retail.svc"), (parts.All.Count(part => part is not null), parts.Url));
        return Task.CompletedTask;
    }

    public static async Task clients_with_default_settings_find_the_fake()
    {
        using var cluster = await FakeCluster.StartAsync();
        Equal((cluster.Kubeconfig, cluster.Endpoint), (Environment.GetEnvironmentVariable("KUBECONFIG"), Environment.GetEnvironmentVariable("APPLYD_ENDPOINT")));
        using var applyd = new ApplydClient(new() { FieldManager = "test" });
        using var kubernetes = new KubernetesClient();

        await applyd.ApplyAsync([Scene.Read("site/crd.yaml"), Scene.Read("site/shop.yaml")]);

        Equal("1.0", (await kubernetes.GetAsync<Site>("shop", "default"))?.Spec.Version);
    }

    private async Task PrintRoleAsync(string project)
    {
        var arguments = Regex.Match(Scene.Read("tutorial-dotnet.md"), "^applyd (rbac [^`]*)", RegexOptions.Multiline).Groups[1].Value;
        using var fake = Process.GetProcessById(scene.Cluster.ProcessId);
        using var shell = Process.Start(new ProcessStartInfo("sh", ["-c", $"\"$0\" {arguments}", fake.MainModule!.FileName]) { WorkingDirectory = project })!;
        await shell.WaitForExitAsync();
        Equal(0, shell.ExitCode);
    }

    private static async Task TutorialsTestAsync(string deploy)
    {
        using var cluster = await FakeCluster.StartAsync();
        string[] files = ["crd.yaml", "role.yaml", "operator.yaml", "shop.yaml"];
        await cluster.Client.ApplyAsync(files.Select(file => File.ReadAllText(Path.Combine(deploy, file))));
        await cluster.AutoReadyAsync();
        await cluster.ActAsAsync("site-operator");

        var builder = Host.CreateEmptyApplicationBuilder(new());
        builder.Services.AddKubernetesOperator(settings => settings.AutoAttachFinalizers = false)
            .AddController<SiteController, Site>()
            .AddApplyd<Site>(new() { FieldManager = "site-operator" });
        builder.Services.UseFakeCluster(cluster);
        using var host = builder.Build();
        await host.StartAsync();

        // The loop throws unless the Site is ready within a minute.
        using var minute = new CancellationTokenSource(TimeSpan.FromMinutes(1));
        var kubernetes = host.Services.GetRequiredService<IKubernetesClient>();
        while (await kubernetes.GetAsync<Site>("shop", "default") is not { Status.Conditions: [{ Status: "True" }] })
        {
            await Task.Delay(50, minute.Token);
        }

        await host.StopAsync();
    }
}
