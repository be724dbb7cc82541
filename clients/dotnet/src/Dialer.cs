using System.Net;
using System.Net.Sockets;
using Grpc.Net.Client;

namespace Applyd;

/// <summary>Connects to the sidecar, and keeps trying while it starts.</summary>
internal class Dialer
{
    private const string DefaultEndpoint = "127.0.0.1:50051";
    private const string UnixScheme = "unix://";
    private static readonly TimeSpan Pause = TimeSpan.FromMilliseconds(100);

    private readonly EndPoint _address;
    private volatile string? _obstacle;

    public Dialer(string? endpoint)
    {
        endpoint = string.IsNullOrWhiteSpace(endpoint) ? Environment.GetEnvironmentVariable("APPLYD_ENDPOINT") : endpoint;
        Endpoint = string.IsNullOrWhiteSpace(endpoint) ? DefaultEndpoint : endpoint.Trim();
        _address = Parse(Endpoint)
            ?? throw new ArgumentException($"The applyd endpoint \"{Endpoint}\" is neither unix:///path nor a loopback host:port.");
    }

    public string Endpoint { get; }

    /// <summary>Why the latest attempt failed; null if it did not.</summary>
    public string? Obstacle => _obstacle;

    /// <summary>Makes a channel, which connects on its first call. Its handler passes on the current Activity.</summary>
    public GrpcChannel CreateChannel() => GrpcChannel.ForAddress("http://localhost", new()
    {
        HttpHandler = CreateHandler(),
        DisposeHttpClient = true,
        MaxReceiveMessageSize = null,
    });

    public static bool Accepts(string endpoint) => Parse(endpoint) is not null;

    // HTTP_PROXY is meant for the world outside the pod, and must never see a Secret.
    protected virtual SocketsHttpHandler CreateHandler() =>
        new() { ConnectCallback = (_, stop) => ConnectAsync(stop), UseProxy = false, EnableMultipleHttp2Connections = true };

    private static EndPoint? Parse(string endpoint)
    {
        if (endpoint.StartsWith(UnixScheme + "/", StringComparison.Ordinal))
        {
            return new UnixDomainSocketEndPoint(endpoint[UnixScheme.Length..]);
        }

        // Calls are not encrypted, and applyd listens nowhere else.
        var numeric = endpoint.Replace("localhost:", "127.0.0.1:", StringComparison.Ordinal);
        return IPEndPoint.TryParse(numeric, out var address) && address.Port > 0 && IPAddress.IsLoopback(address.Address) ? address : null;
    }

    // gRPC's own wait-for-ready does not work with a connect callback, which Unix sockets need.
    protected virtual async ValueTask<Stream> ConnectAsync(CancellationToken cancellationToken)
    {
        while (true)
        {
            try
            {
                var socket = await OpenSocketAsync(cancellationToken).ConfigureAwait(false);
                _obstacle = null;
                return new NetworkStream(socket, ownsSocket: true);
            }
            catch (SocketException error)
            {
                // This is how .NET reports a socket file that does not exist.
                _obstacle = error.SocketErrorCode == SocketError.AddressNotAvailable && _address is UnixDomainSocketEndPoint
                    ? "No such socket"
                    : error.Message;
            }

            await Task.Delay(Pause, cancellationToken).ConfigureAwait(false);
        }
    }

    protected async Task<Socket> OpenSocketAsync(CancellationToken cancellationToken)
    {
        var socket = _address is UnixDomainSocketEndPoint
            ? new Socket(AddressFamily.Unix, SocketType.Stream, ProtocolType.Unspecified)
            : new Socket(SocketType.Stream, ProtocolType.Tcp) { NoDelay = true };
        try
        {
            await socket.ConnectAsync(_address, cancellationToken).ConfigureAwait(false);
            return socket;
        }
        catch
        {
            socket.Dispose();
            throw;
        }
    }
}
