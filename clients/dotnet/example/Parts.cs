using System.Security.Cryptography;

namespace DatabaseOperator;

/// <summary>The objects that make up a database. KubernetesClient's models would serve as well as these anonymous ones.</summary>
internal sealed class Parts(Database database)
{
    private const int Port = 5432;

    public object ConfigMap => new
    {
        apiVersion = "v1",
        kind = "ConfigMap",
        metadata = Metadata,
        data = new Dictionary<string, string> { ["POSTGRES_DB"] = Name, ["PGDATA"] = "/data/postgres" },
    };

    // A new password every time: KeepLive sees to it that only the first is stored.
    public object Secret => new
    {
        apiVersion = "v1",
        kind = "Secret",
        metadata = Metadata,
        stringData = new { password = RandomNumberGenerator.GetHexString(32) },
    };

    public object Claim => new
    {
        apiVersion = "v1",
        kind = "PersistentVolumeClaim",
        metadata = Metadata,
        spec = new { accessModes = List("ReadWriteOnce"), resources = new { requests = new { storage = database.Spec.Size } } },
    };

    public object Service => new
    {
        apiVersion = "v1",
        kind = "Service",
        metadata = Metadata,
        spec = new { selector = Labels, ports = List(new { port = Port }) },
    };

    public object StatefulSet => new
    {
        apiVersion = "apps/v1",
        kind = "StatefulSet",
        metadata = Metadata,
        spec = new
        {
            serviceName = Name,
            replicas = database.Spec.Replicas,
            selector = new { matchLabels = Labels },
            template = new
            {
                metadata = new { labels = Labels },
                spec = new
                {
                    containers = List(Container),
                    volumes = List(new { name = "data", persistentVolumeClaim = new { claimName = Name } }),
                },
            },
        },
    };

    public object? IngressOrNull => string.IsNullOrEmpty(database.Spec.Host) ? null : new
    {
        apiVersion = "networking.k8s.io/v1",
        kind = "Ingress",
        metadata = Metadata,
        spec = new { rules = List(new { host = database.Spec.Host, http = new { paths = List(Route) } }) },
    };

    private string Name => database.Metadata.Name;

    private object Labels => new { database = Name };

    private object Metadata => new { name = Name, labels = Labels };

    private object Container => new
    {
        name = "postgres",
        image = $"postgres:{database.Spec.Version}",
        envFrom = List(new { configMapRef = new { name = Name } }),
        env = List(
            new { name = "POSTGRES_PASSWORD", valueFrom = new { secretKeyRef = new { name = Name, key = "password" } } },
            new { name = "POD_NAME", valueFrom = new { fieldRef = new { fieldPath = "metadata.name" } } }),
        volumeMounts = List(new { name = "data", mountPath = "/data", subPathExpr = "$(POD_NAME)" }),
    };

    private object Route => new
    {
        path = "/",
        pathType = "Prefix",
        backend = new { service = new { name = Name, port = new { number = Port } } },
    };

    private static object[] List(params object[] items) => items;
}
