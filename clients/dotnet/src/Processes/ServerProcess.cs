using System.ComponentModel;
using System.Diagnostics;
using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;

namespace Applyd.Processes;

/// <summary>A running <c>applyd serve</c>, with the pipe to its input that keeps it alive.</summary>
internal sealed class ServerProcess
{
    // Enough for a usage error, whose cause is in its first line.
    private const int QuotedLines = 8;

    // A process that applyd started may hold the log's pipe open after it.
    private static readonly TimeSpan LogPatience = TimeSpan.FromSeconds(2);

    private readonly Process _process;
    private readonly Queue<string> _lastLines = new();
    private readonly Task _log;
    private int _stopped;

    /// <exception cref="StartException">The program cannot be run.</exception>
    public ServerProcess(ProcessStartInfo command, bool relayLog)
    {
        command.RedirectStandardInput = command.RedirectStandardOutput = command.RedirectStandardError = true;
        command.StandardOutputEncoding = command.StandardErrorEncoding = Encoding.UTF8;
        command.CreateNoWindow = true;
        try
        {
            _process = Process.Start(command)!;
        }
        catch (Win32Exception error)
        {
            var reason = new Win32Exception(error.NativeErrorCode).Message.TrimEnd('.');
            throw new StartException($"Cannot run \"{command.FileName}\": {reason}. {Binary.Cure}", Passes(error), error);
        }

        Id = _process.Id;

        // Read from the start, since a full pipe would stall the server; on a thread of its own, since the relay can block.
        var log = _process.StandardError;
        _log = Task.Factory.StartNew(() => ReadLog(log, relayLog), CancellationToken.None, TaskCreationOptions.LongRunning, TaskScheduler.Default);
        Announcement = ReadAnnouncementAsync(_process.StandardOutput);
    }

    public int Id { get; }

    /// <summary>Where the server listens, once it does. Fails with a <see cref="StartException"/>.</summary>
    public Task<(string Endpoint, string? Token)> Announcement { get; }

    public bool HasExited
    {
        get
        {
            try
            {
                return _process.HasExited;
            }
            catch (InvalidOperationException)
            {
                // It has been stopped and released.
                return true;
            }
        }
    }

    /// <summary>Closes the input, and kills a server that has not ended within the grace.</summary>
    public void Stop(TimeSpan grace)
    {
        if (Interlocked.Exchange(ref _stopped, 1) == 1)
        {
            return;
        }

        _process.StandardInput.BaseStream.Dispose();
        if (!_process.WaitForExit(grace))
        {
            _process.Kill();
            _process.WaitForExit();
        }

        _log.Wait(LogPatience);
        if (Announcement.IsCompleted)
        {
            _process.StandardOutput.Dispose();
        }

        _process.Dispose();
    }

    // EAGAIN, ENOMEM, EMFILE and ETXTBSY tell of the moment, not of the program.
    private static bool Passes(Win32Exception error) => !OperatingSystem.IsWindows() && error.NativeErrorCode is 11 or 12 or 24 or 26;

    private async Task<(string, string?)> ReadAnnouncementAsync(StreamReader output)
    {
        if (await output.ReadLineAsync().ConfigureAwait(false) is { } line)
        {
            // The line is not quoted, because it may hold the token.
            return Parse(line) ?? throw new StartException($"The program did not say where it listens, as applyd does. {Binary.Cure}", retryable: false);
        }

        await _log.WaitAsync(LogPatience).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        lock (_lastLines)
        {
            var log = _lastLines.Count > 0 ? string.Join('\n', _lastLines) : "it logged nothing";
            throw new StartException($"applyd stopped before it listened: {log}", retryable: true);
        }
    }

    private static (string, string?)? Parse(string line)
    {
        try
        {
            var said = JsonNode.Parse(line);
            return said?["endpoints"] is JsonArray and [{ } first, ..] && Dialer.Accepts(first.GetValue<string>())
                ? (first.GetValue<string>(), said["token"]?.GetValue<string>())
                : null;
        }
        catch (Exception error) when (error is JsonException or InvalidOperationException or ArgumentException)
        {
            return null;
        }
    }

    private void ReadLog(StreamReader log, bool relay)
    {
        using (log)
        {
            while (log.ReadLine() is { } line)
            {
                Remember(line);
                if (relay)
                {
                    Relay(line);
                }
            }
        }
    }

    private void Remember(string line)
    {
        lock (_lastLines)
        {
            if (line.Length > 0)
            {
                _lastLines.Enqueue(line);
            }

            if (_lastLines.Count > QuotedLines)
            {
                _lastLines.Dequeue();
            }
        }
    }

    private static void Relay(string line)
    {
        try
        {
            Console.Error.WriteLine(line);
        }
        catch (Exception error) when (error is IOException or InvalidOperationException or UnauthorizedAccessException)
        {
            // Our own log is closed, but the server's must still be read.
        }
    }
}
