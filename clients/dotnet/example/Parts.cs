using System.Security.Cryptography;
using Applyd;
using k8s.Models;

/// <summary>The objects that make up a Site.</summary>
internal sealed class Parts(Site site)
{
    public object?[] All =>
    [
        ConfigMap,
        new Item(Secret) { KeepLive = [".data.password"], Retain = true },
        DatabaseService,
        new Item(Database) { GrowClaims = true },
        new Item(Migration) { After = [$"StatefulSet/{DatabaseName}"], RunOnce = true },
        new Item(Web) { After = [$"Job/{Name}-migrate"], RestartOn = [$"ConfigMap/{Name}"] },
        WebService,
        string.IsNullOrEmpty(site.Spec.Host) ? null : Ingress,
    ];

    public string Url => string.IsNullOrEmpty(site.Spec.Host) ? $"http://{Name}.{site.Namespace()}.svc" : $"http://{site.Spec.Host}";

    private string Name => site.Name();

    private string DatabaseName => $"{Name}-db";

    private V1ConfigMap ConfigMap => new() { Metadata = new() { Name = Name }, Data = site.Spec.Settings };

    // A new password every time: KeepLive sees to it that only the first is stored.
    private V1Secret Secret => new()
    {
        Metadata = new() { Name = DatabaseName },
        StringData = new Dictionary<string, string> { ["password"] = RandomNumberGenerator.GetHexString(32) },
    };

    private V1Service DatabaseService => new()
    {
        Metadata = new() { Name = DatabaseName },
        Spec = new() { ClusterIP = "None", Selector = Labels("db"), Ports = [new() { Name = "postgres", Port = 5432 }] },
    };

    private V1StatefulSet Database => new()
    {
        Metadata = new() { Name = DatabaseName },
        Spec = new()
        {
            Replicas = 1,
            ServiceName = DatabaseName,
            Selector = new() { MatchLabels = Labels("db") },
            Template = Pod("db", Postgres, user: 999),
            VolumeClaimTemplates = [Claim],
        },
    };

    private V1Container Postgres => new()
    {
        Name = "postgres",
        Image = "postgres:17",
        Env = [new() { Name = "PGDATA", Value = "/data/postgres" }, Password("POSTGRES_PASSWORD")],
        ReadinessProbe = new() { Exec = new() { Command = ["pg_isready", "--host=127.0.0.1"] } },
        VolumeMounts = [new() { Name = "data", MountPath = "/data" }],
    };

    private V1PersistentVolumeClaim Claim => new()
    {
        Metadata = new() { Name = "data" },
        Spec = new()
        {
            AccessModes = ["ReadWriteOnce"],
            Resources = new() { Requests = new Dictionary<string, ResourceQuantity> { ["storage"] = site.Spec.Storage } },
        },
    };

    private V1Job Migration => new()
    {
        Metadata = new() { Name = $"{Name}-migrate" },
        Spec = new() { Template = Pod("migrate", Application("migrate") with { Args = ["migrate"] }, restartPolicy: "Never") },
    };

    private V1Deployment Web => new()
    {
        Metadata = new() { Name = Name },
        Spec = new() { Replicas = site.Spec.Replicas, Selector = new() { MatchLabels = Labels("web") }, Template = Pod("web", Server) },
    };

    private V1Container Server => Application("web") with
    {
        EnvFrom = [new() { ConfigMapRef = new() { Name = Name } }],
        Ports = [new() { Name = "http", ContainerPort = 8080 }],
        ReadinessProbe = new() { HttpGet = new() { Path = "/", Port = "http" } },
    };

    private V1Service WebService => new()
    {
        Metadata = new() { Name = Name },
        Spec = new() { Selector = Labels("web"), Ports = [new() { Name = "http", Port = 80, TargetPort = "http" }] },
    };

    private V1Ingress Ingress => new()
    {
        Metadata = new() { Name = Name },
        Spec = new() { Rules = [new() { Host = site.Spec.Host, Http = new() { Paths = [Route] } }] },
    };

    private V1HTTPIngressPath Route => new()
    {
        Path = "/",
        PathType = "Prefix",
        Backend = new() { Service = new() { Name = Name, Port = new() { Name = "http" } } },
    };

    private Dictionary<string, string> Labels(string component) =>
        new() { ["app.kubernetes.io/instance"] = Name, ["app.kubernetes.io/component"] = component };

    private V1PodTemplateSpec Pod(string component, V1Container container, long? user = null, string? restartPolicy = null) => new()
    {
        Metadata = new() { Labels = Labels(component) },
        Spec = new()
        {
            RestartPolicy = restartPolicy,
            SecurityContext = new() { RunAsNonRoot = true, RunAsUser = user, FsGroup = user },
            Containers = [container],
        },
    };

    private V1Container Application(string name) => new()
    {
        Name = name,
        Image = $"{site.Spec.Image}:{site.Spec.Version}",
        Env = [new() { Name = "PGHOST", Value = DatabaseName }, new() { Name = "PGUSER", Value = "postgres" }, Password("PGPASSWORD")],
    };

    private V1EnvVar Password(string variable) =>
        new() { Name = variable, ValueFrom = new() { SecretKeyRef = new() { Name = DatabaseName, Key = "password" } } };
}
