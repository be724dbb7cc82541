using System.Diagnostics;
using Applyd.Processes;

namespace Applyd.Testing;

/// <summary>A running <c>applyd serve --fake</c>. It stops when its input closes, and so never outlives this process.</summary>
internal sealed class FakeProcess : IDisposable
{
    private static readonly TimeSpan StartLimit = TimeSpan.FromSeconds(60);

    private readonly DirectoryInfo _folder = Directory.CreateTempSubdirectory("applyd-");
    private readonly ServerProcess _process;
    private bool _disposed;

    public FakeProcess(FakeClusterOptions options)
    {
        try
        {
            _process = new(Command(options), relayLog: false);
        }
        catch
        {
            _folder.Delete();
            throw;
        }
    }

    public int Id => _process.Id;

    public string Kubeconfig => Path.Combine(_folder.FullName, "kubeconfig");

    /// <summary>Waits for the line that says where the server listens.</summary>
    public async Task<string> ReadEndpointAsync(CancellationToken cancellationToken) =>
        (await _process.Announcement.WaitAsync(StartLimit, cancellationToken).ConfigureAwait(false)).Endpoint;

    public void Dispose()
    {
        if (_disposed)
        {
            return;
        }

        _disposed = true;
        // The fake holds nothing that is worth draining.
        _process.Stop(TimeSpan.Zero);
        _folder.Delete(recursive: true);
    }

    private ProcessStartInfo Command(FakeClusterOptions options)
    {
        var listen = options.Listen ?? (OperatingSystem.IsWindows() ? "127.0.0.1:0" : $"unix://{Path.Combine(_folder.FullName, "applyd.sock")}");
        var command = new ProcessStartInfo(
            string.IsNullOrEmpty(options.Binary) ? Binary.Find() : options.Binary,
            ["serve", "--fake", "--fake-kubeconfig", Kubeconfig, "--listen", listen, "--exit-with-stdin", .. options.Flags]);

        // Every flag has a variable, and those of a developer's shell are meant for another sidecar. Windows ignores their case.
        foreach (var name in command.Environment.Keys.Where(name => name.StartsWith("APPLYD_", StringComparison.OrdinalIgnoreCase)).ToList())
        {
            command.Environment.Remove(name);
        }

        return command;
    }
}
