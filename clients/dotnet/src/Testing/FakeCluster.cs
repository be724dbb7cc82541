using Applyd.Fake.V1;
using Applyd.Processes;
using Grpc.Core;

namespace Applyd.Testing;

/// <summary>applyd on its in-memory API server, for tests. It stops when disposed, or when the test run ends in any way.</summary>
public sealed class FakeCluster : IDisposable
{
    private readonly FakeProcess _process;
    private readonly ApplydClient _client;
    private readonly FakeService.FakeServiceClient _stub;

    private FakeCluster(FakeProcess process, string endpoint, FakeClusterOptions options)
    {
        _process = process;
        var connection = new Connection(new(endpoint));
        _client = new(new() { FieldManager = options.FieldManager, SerializerOptions = options.SerializerOptions }, connection);
        _stub = new(connection.Channel);
        Endpoint = endpoint;
    }

    /// <summary>A client of this cluster.</summary>
    public IApplydClient Client => _client;

    /// <summary>Where the sidecar listens, for <see cref="ApplydOptions.Endpoint"/> or APPLYD_ENDPOINT.</summary>
    public string Endpoint { get; }

    /// <summary>The path of a kubeconfig, with which any Kubernetes client sees the same objects.</summary>
    public string Kubeconfig => _process.Kubeconfig;

    /// <summary>The sidecar's process, for a test of what happens when it dies.</summary>
    public int ProcessId => _process.Id;

    /// <summary>Starts an empty cluster.</summary>
    /// <exception cref="InvalidOperationException">applyd is not installed, or did not start.</exception>
    public static async Task<FakeCluster> StartAsync(FakeClusterOptions? options = null, CancellationToken cancellationToken = default)
    {
        options ??= new();
        FakeProcess? process = null;
        try
        {
            process = new(options);
            return new(process, await process.ReadEndpointAsync(cancellationToken).ConfigureAwait(false), options);
        }
        catch (StartException failure)
        {
            process?.Dispose();
            throw new InvalidOperationException(failure.Message, failure.InnerException);
        }
        catch
        {
            process?.Dispose();
            throw;
        }
    }

    /// <summary>Empties the cluster, and drops pending failures.</summary>
    public Task ResetAsync(CancellationToken cancellationToken = default) =>
        CallAsync(grpc => _stub.ResetAsync(new(), grpc), cancellationToken);

    /// <summary>Gives an object the status that its controller would on success.</summary>
    public Task MarkReadyAsync(object target, CancellationToken cancellationToken = default) =>
        CallAsync(grpc => _stub.MarkReadyAsync(new() { Object = _client.Codec.Reference(target) }, grpc), cancellationToken);

    /// <summary>Gives an object the status that its controller would on giving up.</summary>
    public Task MarkFailedAsync(object target, string message, CancellationToken cancellationToken = default) =>
        CallAsync(grpc => _stub.MarkFailedAsync(new() { Object = _client.Codec.Reference(target), Message = message }, grpc), cancellationToken);

    /// <summary>Binds a PersistentVolumeClaim to a new volume, and returns the volume's name.</summary>
    public async Task<string> BindClaimAsync(object claim, CancellationToken cancellationToken = default)
    {
        var named = _client.Codec.Reference(claim);
        var request = new BindClaimRequest { Name = named.Name, Namespace = named.Namespace };
        return (await CallAsync(grpc => _stub.BindClaimAsync(request, grpc), cancellationToken).ConfigureAwait(false)).VolumeName;
    }

    /// <summary>Makes the next matching requests to the Kubernetes API fail, whoever sends them.</summary>
    public Task FailRequestsAsync(FailRequestsRequest failure, CancellationToken cancellationToken = default) =>
        CallAsync(grpc => _stub.FailRequestsAsync(failure, grpc), cancellationToken);

    /// <summary>Stops the sidecar, and removes its socket and kubeconfig.</summary>
    public void Dispose()
    {
        _client.Dispose();
        _process.Dispose();
    }

    private Task<T> CallAsync<T>(Func<CallOptions, AsyncUnaryCall<T>> start, CancellationToken cancellationToken) =>
        _client.NewCall(null, null, cancellationToken).UnaryAsync((_, grpc) => start(grpc));
}
