using System.Net.Sockets;

namespace Applyd.Processes;

/// <summary>Connects to a child, once. After its death the port is anyone's, and whoever took it would be sent our Secrets.</summary>
internal sealed class ChildDialer(string endpoint, ServerProcess process) : Dialer(endpoint)
{
    private int _dials;
    private volatile bool _lost;

    /// <summary>No further call can reach this child. A broken connection shows that sooner than the exit does.</summary>
    public bool IsSpent => _lost || process.HasExited;

    protected override SocketsHttpHandler CreateHandler()
    {
        var handler = base.CreateHandler();
        handler.EnableMultipleHttp2Connections = false;
        handler.PooledConnectionIdleTimeout = Timeout.InfiniteTimeSpan;
        return handler;
    }

    protected override async ValueTask<Stream> ConnectAsync(CancellationToken cancellationToken)
    {
        try
        {
            return Interlocked.Increment(ref _dials) > 1 || process.HasExited
                ? throw new IOException("The process has ended.")
                : new ChildStream(await OpenSocketAsync(cancellationToken).ConfigureAwait(false), () => _lost = true);
        }
        catch
        {
            _lost = true;
            throw;
        }
    }

    /// <summary>Reports its end before any call hears of it, so that a retry at once goes to a new child.</summary>
    private sealed class ChildStream(Socket socket, Action ended) : NetworkStream(socket, ownsSocket: true)
    {
        public override async ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken cancellationToken = default)
        {
            try
            {
                var count = await base.ReadAsync(buffer, cancellationToken).ConfigureAwait(false);
                if (count == 0 && !buffer.IsEmpty)
                {
                    ended();
                }

                return count;
            }
            catch (IOException)
            {
                ended();
                throw;
            }
        }

        public override async ValueTask WriteAsync(ReadOnlyMemory<byte> buffer, CancellationToken cancellationToken = default)
        {
            try
            {
                await base.WriteAsync(buffer, cancellationToken).ConfigureAwait(false);
            }
            catch (IOException)
            {
                ended();
                throw;
            }
        }

        protected override void Dispose(bool disposing)
        {
            ended();
            base.Dispose(disposing);
        }
    }
}
