using System.ComponentModel;
using System.Diagnostics;
using System.Text.Json.Nodes;

namespace Applyd.Testing;

/// <summary>A running <c>applyd serve --fake</c>. It stops when its input closes, and so never outlives this process.</summary>
internal sealed class FakeProcess : IDisposable
{
    private static readonly TimeSpan StartLimit = TimeSpan.FromSeconds(60);

    private readonly DirectoryInfo _folder = Directory.CreateTempSubdirectory("applyd-");
    private readonly Process _process;
    private readonly Task<string> _log;
    private bool _disposed;

    public FakeProcess(FakeClusterOptions options)
    {
        var command = Command(options);
        try
        {
            _process = Process.Start(command)!;
        }
        catch (Win32Exception error)
        {
            _folder.Delete();
            throw new InvalidOperationException($"Cannot run \"{command.FileName}\". Put applyd on the PATH, or set APPLYD_BIN.", error);
        }

        // Read from the start: a full pipe would stall the server.
        _log = _process.StandardError.ReadToEndAsync();
    }

    public int Id => _process.Id;

    public string Kubeconfig => Path.Combine(_folder.FullName, "kubeconfig");

    /// <summary>Waits for the line that says where the server listens.</summary>
    public async Task<string> ReadEndpointAsync(CancellationToken cancellationToken)
    {
        var line = await _process.StandardOutput.ReadLineAsync(cancellationToken).AsTask()
            .WaitAsync(StartLimit, cancellationToken).ConfigureAwait(false);
        if (line is null)
        {
            var log = await _log.WaitAsync(StartLimit, cancellationToken).ConfigureAwait(false);
            throw new InvalidOperationException($"applyd stopped before it listened: {log.Trim()}");
        }

        return JsonNode.Parse(line)?["endpoints"]?[0]?.GetValue<string>()
            ?? throw new InvalidOperationException($"applyd named no endpoint: {line}");
    }

    public void Dispose()
    {
        if (_disposed)
        {
            return;
        }

        _disposed = true;
        // The fake holds nothing that is worth draining.
        _process.Kill();
        _process.WaitForExit();
        _process.StandardInput.Dispose();
        _process.StandardOutput.Dispose();
        _process.Dispose();
        _folder.Delete(recursive: true);
    }

    private ProcessStartInfo Command(FakeClusterOptions options)
    {
        var binary = options.Binary ?? Environment.GetEnvironmentVariable("APPLYD_BIN");
        var listen = options.Listen ?? $"unix://{Path.Combine(_folder.FullName, "applyd.sock")}";
        var command = new ProcessStartInfo(
            string.IsNullOrEmpty(binary) ? "applyd" : binary,
            ["serve", "--fake", "--fake-kubeconfig", Kubeconfig, "--listen", listen, "--exit-with-stdin", .. options.Flags])
        {
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
        };

        // Every flag has a variable, and those of a developer's shell are meant for another sidecar.
        foreach (var name in command.Environment.Keys.Where(name => name.StartsWith("APPLYD_", StringComparison.Ordinal)).ToList())
        {
            command.Environment.Remove(name);
        }

        return command;
    }
}
