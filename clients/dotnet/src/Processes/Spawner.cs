namespace Applyd.Processes;

/// <summary>Starts a child at the first call, and another at the first call after its end.</summary>
internal sealed class Spawner(SpawnOptions options) : ISidecar
{
    private readonly string[] _arguments =
        ["serve", "--private", .. Flag("kubeconfig", FullPath(options.Kubeconfig)), .. Flag("context", options.Context), .. options.Args];

    private readonly object _gate = new();
    private Child? _child;
    private Task _formerChildren = Task.CompletedTask;
    private bool _disposed;

    public Task<Connection> ConnectAsync()
    {
        lock (_gate)
        {
            ObjectDisposedException.ThrowIf(_disposed, typeof(ApplydClient));
            if (_child is { IsSpent: true } spent)
            {
                // Its channel is left alone, since calls may still hold it. The one socket closes with the process.
                _formerChildren = Task.WhenAll(_formerChildren, Task.Run(spent.Stop));
                _child = null;
            }

            return (_child ??= new(_arguments)).Connection;
        }
    }

    public void Dispose()
    {
        lock (_gate)
        {
            _disposed = true;
        }

        // First, or the child would wait for the calls in flight.
        if (_child?.Connection is { IsCompletedSuccessfully: true } connection)
        {
            connection.Result.Dispose();
        }

        _child?.Stop();
        _formerChildren.Wait();
    }

    // In one argument, a value that begins with a dash is not taken for a flag.
    private static string[] Flag(string name, string? value) => string.IsNullOrEmpty(value) ? [] : [$"--{name}={value}"];

    // A later child must reach the same cluster, wherever the working directory is by then.
    private static string? FullPath(string? path) => string.IsNullOrEmpty(path) ? path : Path.GetFullPath(path);
}
