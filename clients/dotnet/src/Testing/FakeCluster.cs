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
    private readonly Redirection? _redirection;

    private FakeCluster(FakeProcess process, string endpoint, FakeClusterOptions options)
    {
        _process = process;
        var connection = new Connection(new(endpoint));
        _client = new(new() { FieldManager = options.FieldManager, SerializerOptions = options.SerializerOptions }, connection);
        _stub = new(connection.Channel);
        Endpoint = endpoint;
        _redirection = options.SetEnvironment ? new(process.Kubeconfig, endpoint) : null;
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

    /// <summary>Returns the cluster to its state at start. Only snapshots stay.</summary>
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

    /// <summary>While it is on, workloads become ready, Jobs complete and claims bind by themselves, those that exist included.</summary>
    public Task AutoReadyAsync(bool enabled = true, CancellationToken cancellationToken = default) =>
        CallAsync(grpc => _stub.SetAutoReadyAsync(new() { Enabled = enabled }, grpc), cancellationToken);

    /// <summary>Keeps all objects as they are now, in place of an earlier snapshot of that name.</summary>
    public Task SnapshotAsync(string name = "", CancellationToken cancellationToken = default) =>
        CallAsync(grpc => _stub.SnapshotAsync(new() { Name = name }, grpc), cancellationToken);

    /// <summary>Brings back a snapshot's objects with their uids, and removes all others.</summary>
    public Task RestoreAsync(string name = "", CancellationToken cancellationToken = default) =>
        CallAsync(grpc => _stub.RestoreAsync(new() { Name = name }, grpc), cancellationToken);

    /// <summary>Gives applyd, and whoever uses the current context of <see cref="Kubeconfig"/>, only the rights of a ServiceAccount.</summary>
    /// <exception cref="ArgumentException">The name is empty, which would leave the test with all rights.</exception>
    public Task ActAsAsync(string serviceAccount, string @namespace = "default", CancellationToken cancellationToken = default)
    {
        ArgumentException.ThrowIfNullOrEmpty(serviceAccount);
        return CallAsync(grpc => _stub.ActAsAsync(new() { ServiceAccount = serviceAccount, Namespace = @namespace }, grpc), cancellationToken);
    }

    /// <summary>Undoes <see cref="ActAsAsync"/>.</summary>
    public Task ActAsAdministratorAsync(CancellationToken cancellationToken = default) =>
        CallAsync(grpc => _stub.ActAsAsync(new(), grpc), cancellationToken);

    /// <summary>The writes that clients have made since the last such call, oldest first.</summary>
    /// <exception cref="InvalidOperationException">There were more than the fake keeps.</exception>
    public async Task<IReadOnlyList<Write>> TakeWritesAsync(CancellationToken cancellationToken = default)
    {
        var taken = await CallAsync(grpc => _stub.TakeWritesAsync(new(), grpc), cancellationToken).ConfigureAwait(false);
        return taken.Dropped == 0
            ? taken.Writes
            : throw new InvalidOperationException($"The fake has dropped the oldest {taken.Dropped} writes. Take them more often.");
    }

    /// <summary>The rights that have been used since the last such call, and the smallest roles that grant them, as YAML.</summary>
    public Task<TakeRightsResponse> TakeRightsAsync(string roleName = "operator", CancellationToken cancellationToken = default) =>
        CallAsync(grpc => _stub.TakeRightsAsync(new() { RoleName = roleName }, grpc), cancellationToken);

    /// <summary>Stops the sidecar, removes its socket and kubeconfig, and puts the environment back.</summary>
    public void Dispose()
    {
        _redirection?.Dispose();
        _client.Dispose();
        _process.Dispose();
    }

    private Task<T> CallAsync<T>(Func<CallOptions, AsyncUnaryCall<T>> start, CancellationToken cancellationToken) =>
        _client.NewCall(null, null, cancellationToken).UnaryAsync((_, grpc) => start(grpc));
}
