using System.Runtime.CompilerServices;
using Applyd.Processes;
using Applyd.V1;
using Google.Protobuf;
using Grpc.Core;

namespace Applyd;

/// <inheritdoc cref="IApplydClient"/>
public sealed class ApplydClient : IApplydClient, IDisposable
{
    private readonly ISidecar _sidecar;
    private readonly Requests _requests;
    private readonly TimeSpan _timeout;
    private readonly CancellationTokenSource _closed = new();

    /// <summary>Makes a client, which connects on its first call. One serves a whole program.</summary>
    /// <exception cref="ArgumentException">The endpoint has neither form, or is given with Spawn.</exception>
    public ApplydClient(ApplydOptions? options = null)
        : this(options ?? new(), SidecarOf(options ?? new()))
    {
    }

    internal ApplydClient(ApplydOptions options, ISidecar sidecar)
    {
        _sidecar = sidecar;
        _timeout = options.Timeout;
        Codec = new(options.SerializerOptions);
        _requests = new(Codec, options.FieldManager);
    }

    internal ObjectCodec Codec { get; }

    /// <inheritdoc/>
    public async Task<Outcome> ApplyAsync(
        IEnumerable<object?> objects, ApplyOptions? options = null, CancellationToken cancellationToken = default)
    {
        var call = NewCall(options, options?.Wait, cancellationToken);
        await DrainAsync(Apply(call, objects, options)).ConfigureAwait(false);
        return call.Outcome;
    }

    /// <inheritdoc/>
    public async IAsyncEnumerable<ApplyResponse> ApplyEventsAsync(
        IEnumerable<object?> objects, ApplyOptions? options = null, [EnumeratorCancellation] CancellationToken cancellationToken = default)
    {
        await foreach (var response in Apply(NewCall(options, options?.Wait, cancellationToken), objects, options).ConfigureAwait(false))
        {
            yield return response;
        }
    }

    /// <inheritdoc/>
    public Task<Outcome> ApplyStatusAsync(
        object resource,
        IEnumerable<object>? conditions = null,
        object? status = null,
        StatusOptions? options = null,
        CancellationToken cancellationToken = default)
    {
        options ??= new();
        var item = new Item(StatusManifest.Build(Codec, resource, conditions, status)) { Subresource = "status" };
        var applyOptions = new ApplyOptions
        {
            FieldManager = options.FieldManager,
            Force = options.Force,
            DryRun = options.DryRun,
            MigrateFrom = options.MigrateFrom,
            ReturnObjects = options.ReturnObjects,
            Owner = options.Events.Count > 0 ? resource : null,
            RecordEvents = options.Events.Count > 0,
            Events = options.Events,
            Timeout = options.Timeout,
            RequiredFeatures = options.RequiredFeatures,
        };
        return ApplyAsync([item], applyOptions, cancellationToken);
    }

    /// <inheritdoc/>
    public async Task<Outcome> DeleteAsync(
        IEnumerable<object?> objects, DeleteOptions? options = null, CancellationToken cancellationToken = default)
    {
        var call = NewCall(options, options?.Wait, cancellationToken);
        await DrainAsync(Delete(call, objects, options)).ConfigureAwait(false);
        return call.Outcome;
    }

    /// <inheritdoc/>
    public async IAsyncEnumerable<DeleteResponse> DeleteEventsAsync(
        IEnumerable<object?> objects, DeleteOptions? options = null, [EnumeratorCancellation] CancellationToken cancellationToken = default)
    {
        await foreach (var response in Delete(NewCall(options, options?.Wait, cancellationToken), objects, options).ConfigureAwait(false))
        {
            yield return response;
        }
    }

    /// <inheritdoc/>
    public async Task<Outcome> FinalizeAsync(object owner, FinalizeOptions? options = null, CancellationToken cancellationToken = default)
    {
        var call = NewCall(options, null, cancellationToken);
        var request = _requests.Finalize(owner, options ?? new());
        await DrainAsync(StreamAsync(call, request, options, (to, grpc) => to.Stub.Finalize(request, grpc), AsApplyEvent)).ConfigureAwait(false);
        return call.Outcome;
    }

    /// <inheritdoc/>
    public IAsyncEnumerable<WatchEvent> WatchAsync(WatchOptions? options = null, CancellationToken cancellationToken = default)
    {
        ObjectDisposedException.ThrowIf(_closed.IsCancellationRequested, this);
        var request = _requests.Watch(options ?? new());
        Features.Declare(request, options?.RequiredFeatures ?? []);
        return new Watcher(OpenWatchAsync, Codec, _closed.Token).EventsAsync(request, cancellationToken);
    }

    /// <inheritdoc/>
    public Task<Patched> PatchAsync(
        object target, Patch patch, PatchOptions? options = null, CancellationToken cancellationToken = default) =>
        SendPatchAsync(_requests.Patch(target, patch, options ?? new()), options, cancellationToken);

    /// <inheritdoc/>
    public Task<Patched> EditAsync(
        object original, object modified, PatchOptions? options = null, CancellationToken cancellationToken = default) =>
        SendPatchAsync(_requests.Edit(original, modified, options ?? new()), options, cancellationToken);

    /// <inheritdoc/>
    public Task<Patched> EditAsync<T>(
        T original, Action<T> change, PatchOptions? options = null, CancellationToken cancellationToken = default)
        where T : class
    {
        // Both sides come from the copy, so that what copying loses or defaults is no part of the difference.
        var copy = Codec.Copy(original);
        var before = Codec.ObjectText(copy);
        change(copy);
        return EditAsync(before, (object)copy, options, cancellationToken);
    }

    /// <inheritdoc/>
    public async Task<Extracted> ExtractAsync(object target, ExtractOptions? options = null, CancellationToken cancellationToken = default)
    {
        var request = _requests.Extract(target, options ?? new());
        var call = NewCall(options, null, cancellationToken);
        await RequireAsync(call, request, options).ConfigureAwait(false);
        return new(await call.UnaryAsync((to, grpc) => to.Stub.ExtractAsync(request, grpc)).ConfigureAwait(false), Codec);
    }

    /// <inheritdoc/>
    public Task<GetInfoResponse> InfoAsync(RequestOptions? options = null, CancellationToken cancellationToken = default) =>
        InfoWithAsync(NewCall(options, null, cancellationToken), options?.RequiredFeatures ?? []);

    /// <summary>Closes the connection, which cuts any call in flight and cancels any watch. Waits for a spawned applyd to end.</summary>
    public void Dispose()
    {
        // First, or a watch would take the cut for a lost connection.
        _closed.Cancel();
        _sidecar.Dispose();
    }

    internal Call NewCall(RequestOptions? options, TimeSpan? wait, CancellationToken cancellationToken)
    {
        // It would shorten the deadline, and the mistake could then pass for a retryable timeout.
        ArgumentOutOfRangeException.ThrowIfLessThan(wait ?? TimeSpan.Zero, TimeSpan.Zero, nameof(wait));
        var usual = _timeout == Timeout.InfiniteTimeSpan || _timeout == TimeSpan.MaxValue ? _timeout : _timeout + (wait ?? TimeSpan.Zero);
        return new(_sidecar, Codec, options?.Timeout ?? usual, cancellationToken);
    }

    private IAsyncEnumerable<ApplyResponse> Apply(Call call, IEnumerable<object?> objects, ApplyOptions? options)
    {
        var request = _requests.Apply(objects, options ?? new());
        return StreamAsync(call, request, options, (to, grpc) => to.Stub.Apply(request, grpc), response => response);
    }

    private IAsyncEnumerable<DeleteResponse> Delete(Call call, IEnumerable<object?> objects, DeleteOptions? options)
    {
        var request = _requests.Delete(objects, options ?? new());
        return StreamAsync(call, request, options, (to, grpc) => to.Stub.Delete(request, grpc), AsApplyEvent);
    }

    private async IAsyncEnumerable<WatchResponse> OpenWatchAsync(WatchRequest request, [EnumeratorCancellation] CancellationToken stop)
    {
        // This has the client's deadline, so a sidecar that never starts is reported.
        await InfoWithAsync(NewCall(null, null, stop), request.RequiredFeatures).ConfigureAwait(false);

        var call = new Call(_sidecar, Codec, Timeout.InfiniteTimeSpan, stop);
        await foreach (var response in call.WatchAsync((to, grpc) => to.Stub.Watch(request, grpc)).ConfigureAwait(false))
        {
            yield return response;
        }
    }

    private async IAsyncEnumerable<T> StreamAsync<T>(
        Call call, IMessage request, RequestOptions? options, Func<Connection, CallOptions, AsyncServerStreamingCall<T>> start, Func<T, ApplyResponse> asEvent)
    {
        await RequireAsync(call, request, options).ConfigureAwait(false);
        await foreach (var response in call.StreamAsync(start, asEvent).ConfigureAwait(false))
        {
            yield return response;
        }
    }

    /// <summary>Fills in a request's features, and makes sure that the sidecar will ignore none.</summary>
    private Task RequireAsync(Call call, IMessage request, RequestOptions? options)
    {
        var required = Features.Declare(request, options?.RequiredFeatures ?? []);
        return Features.FirstRelease.IsSupersetOf(required) ? Task.CompletedTask : InfoWithAsync(call, required);
    }

    private async Task<GetInfoResponse> InfoWithAsync(Call call, IEnumerable<string> features)
    {
        var info = await call.UnaryAsync((to, grpc) => to.Stub.GetInfoAsync(new(), grpc)).ConfigureAwait(false);
        return Features.Refusal(features, info) is { } refusal ? throw new ApplydException(new Outcome([], refusal, Codec)) : info;
    }

    private async Task<Patched> SendPatchAsync(PatchRequest request, PatchOptions? options, CancellationToken cancellationToken)
    {
        var call = NewCall(options, null, cancellationToken);
        await RequireAsync(call, request, options).ConfigureAwait(false);
        return new(await call.UnaryAsync((to, grpc) => to.Stub.PatchAsync(request, grpc)).ConfigureAwait(false), Codec);
    }

    private static ISidecar SidecarOf(ApplydOptions options) => options.Spawn switch
    {
        null => new Connection(new(options.Endpoint)),
        var spawn when string.IsNullOrWhiteSpace(options.Endpoint) => new Spawner(spawn),
        _ => throw new ArgumentException("Give Spawn or an Endpoint, not both.", nameof(options)),
    };

    private static ApplyResponse AsApplyEvent(DeleteResponse response) => response switch
    {
        { Result: { } result } => new() { Result = result },
        { Progress: { } progress } => new() { Progress = progress },
        { Summary: { } summary } => new() { Summary = summary },
        _ => new(),
    };

    private static ApplyResponse AsApplyEvent(FinalizeResponse response) => response switch
    {
        { Result: { } result } => new() { Result = result },
        { Summary: { } summary } => new() { Summary = summary },
        _ => new(),
    };

    private static async Task DrainAsync<T>(IAsyncEnumerable<T> events)
    {
        await foreach (var _ in events.ConfigureAwait(false))
        {
        }
    }
}
