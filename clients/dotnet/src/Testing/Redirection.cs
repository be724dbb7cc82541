namespace Applyd.Testing;

/// <summary>Points the variables from which clients take their defaults at a fake, until it is disposed.</summary>
internal sealed class Redirection : IDisposable
{
    // Clusters end in any order, and the user's values must come back only after the last.
    private static readonly List<Redirection> Active = [];
    private static Dictionary<string, string?> _usersValues = [];

    private readonly Dictionary<string, string?> _values;

    public Redirection(string kubeconfig, string endpoint)
    {
        _values = new()
        {
            ["KUBECONFIG"] = kubeconfig,
            ["APPLYD_ENDPOINT"] = endpoint,
            // A test that runs in a pod would find that pod's cluster by it.
            ["KUBERNETES_SERVICE_HOST"] = null,
        };

        lock (Active)
        {
            if (Active.Count == 0)
            {
                _usersValues = _values.Keys.ToDictionary(name => name, Environment.GetEnvironmentVariable);
            }

            Active.Add(this);
            Set(_values);
        }
    }

    public void Dispose()
    {
        lock (Active)
        {
            if (Active.Remove(this))
            {
                Set(Active.LastOrDefault()?._values ?? _usersValues);
            }
        }
    }

    private static void Set(Dictionary<string, string?> values)
    {
        foreach (var (name, value) in values)
        {
            Environment.SetEnvironmentVariable(name, value);
        }
    }
}
