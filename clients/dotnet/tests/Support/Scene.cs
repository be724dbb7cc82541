using System.Net;
using System.Net.Sockets;
using k8s;
using k8s.Models;

namespace Applyd.Tests;

internal enum Transport
{
    Unix,
    Tcp,
}

/// <summary>One test's namespace in a cluster, and objects to put there.</summary>
internal sealed record Scene(FakeCluster Cluster, Transport Transport, string Namespace)
{
    public static async Task<Scene> CreateAsync(FakeCluster cluster, Transport transport)
    {
        var name = $"test-{Guid.NewGuid():N}";
        await cluster.Client.ApplyAsync([new { apiVersion = "v1", kind = "Namespace", metadata = new { name } }]);
        return new(cluster, transport, name);
    }

    public static string Read(string path) => File.ReadAllText(Path.Combine(AppContext.BaseDirectory, "data", path));

    public JsonObject Object(string apiVersion, string kind, string name, string content = "{}")
    {
        var tree = JsonNode.Parse(content)!.AsObject();
        tree["apiVersion"] = apiVersion;
        tree["kind"] = kind;
        tree["metadata"] = new JsonObject { ["name"] = name, ["namespace"] = Namespace };
        return tree;
    }

    public JsonObject ConfigMap(string value = "blue", string name = "settings")
    {
        var tree = Object("v1", "ConfigMap", name);
        tree["data"] = new JsonObject { ["colour"] = value };
        return tree;
    }

    public JsonObject Deployment() => Object("apps/v1", "Deployment", "web", """
        {"spec": {"replicas": 2, "selector": {"matchLabels": {"app": "web"}}, "template": {
          "metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "web", "image": "web:1"}]}}}}
        """);

    public async Task<JsonObject> CreateDatabaseAsync(string spec = """{"size": "1Gi", "version": "17"}""")
    {
        var database = Object("example.com/v1", "Database", "orders", $$"""{"spec": {{spec}}}""");
        await Cluster.Client.ApplyAsync([Read("database-crd.yaml"), database], new() { FieldManager = "user" });
        return await LiveAsync(database);
    }

    /// <summary>Reads an object by a dry run that changes nothing.</summary>
    public async Task<JsonObject> LiveAsync(object target) =>
        (await Cluster.Client.PatchAsync(target, Patch.Merge("{}"), new() { DryRun = true, ReturnObject = true })).ObjectAs<JsonObject>();

    public Task IsAbsentAsync(object target) => Fails(ErrorKind.NotFound, () => LiveAsync(target));

    public async Task<bool> ExistsAsync(object target)
    {
        try
        {
            await LiveAsync(target);
            return true;
        }
        catch (ApplydException failure) when (failure.Kind == ErrorKind.NotFound)
        {
            return false;
        }
    }

    public async Task<IList<Corev1Event>> EventsAsync()
    {
        using var kubernetes = new Kubernetes(KubernetesClientConfiguration.BuildConfigFromConfigFile(Cluster.Kubeconfig));
        return (await kubernetes.CoreV1.ListNamespacedEventAsync(Namespace)).Items;
    }
}

/// <summary>An endpoint at which nothing listens yet, and which no other program can take meanwhile.</summary>
internal sealed class Vacancy : IDisposable
{
    private readonly DirectoryInfo _folder = Directory.CreateTempSubdirectory("applyd-");
    private readonly Socket _port = new(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);

    public Vacancy(Transport transport)
    {
        _port.SetSocketOption(SocketOptionLevel.Socket, SocketOptionName.ReuseAddress, true);
        _port.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        Endpoint = transport == Transport.Tcp ? $"{_port.LocalEndPoint}" : $"unix://{_folder.FullName}/late.sock";
    }

    public string Endpoint { get; }

    public ApplydClient Connect() => new(new() { Endpoint = Endpoint, FieldManager = "test" });

    public Task<FakeCluster> FillAsync() => FakeCluster.StartAsync(new() { Listen = Endpoint });

    public void Dispose()
    {
        _port.Dispose();
        _folder.Delete(recursive: true);
    }
}
