using System.Diagnostics;

namespace Applyd.Processes;

/// <summary>One private applyd, from its start to its end.</summary>
internal sealed class Child
{
    private static readonly TimeSpan Grace = TimeSpan.FromSeconds(5);

    private readonly object _gate = new();
    private ServerProcess? _process;
    private volatile ChildDialer? _dialer;
    private bool _stopped;

    // Not on the caller's thread, where no deadline could end a slow search or copy.
    public Child(IReadOnlyList<string> arguments) => Connection = Task.Run(() => StartAsync(arguments));

    public Task<Connection> Connection { get; }

    public bool IsSpent => Connection.IsFaulted || _dialer is { IsSpent: true };

    public void Stop()
    {
        lock (_gate)
        {
            _stopped = true;
            _process?.Stop(Grace);
        }
    }

    private async Task<Connection> StartAsync(IReadOnlyList<string> arguments)
    {
        var process = Launch(arguments);
        var (endpoint, token) = await process.Announcement.ConfigureAwait(false);
        _dialer = new(endpoint, process);
        return new(_dialer, token);
    }

    private ServerProcess Launch(IReadOnlyList<string> arguments)
    {
        var command = new ProcessStartInfo(Binary.Find(), arguments);

        // These are meant for another sidecar.
        command.Environment.Remove("APPLYD_ENDPOINT");
        command.Environment.Remove("APPLYD_LISTEN");
        lock (_gate)
        {
            return _process = _stopped
                ? throw new StartException("The client was disposed before applyd started.", retryable: true)
                : new(command, relayLog: true);
        }
    }
}
