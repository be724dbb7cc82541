using Applyd.V1;
using Grpc.Core;
using Grpc.Net.Client;

namespace Applyd;

/// <summary>The channel to one endpoint, and the token that its calls need, if any.</summary>
internal sealed class Connection : ISidecar
{
    private readonly string? _token;

    public Connection(Dialer dialer, string? token = null)
    {
        _token = token;
        Dialer = dialer;
        Channel = dialer.CreateChannel();
        Stub = new(Channel);
    }

    public Dialer Dialer { get; }

    public GrpcChannel Channel { get; }

    public ApplyService.ApplyServiceClient Stub { get; }

    public Metadata? Headers() => _token is null ? null : new() { { "authorization", $"Bearer {_token}" } };

    public Task<Connection> ConnectAsync() => Task.FromResult(this);

    public void Dispose() => Channel.Dispose();
}
