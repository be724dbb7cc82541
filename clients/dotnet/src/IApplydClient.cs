using Applyd.V1;

namespace Applyd;

/// <summary>Writes Kubernetes objects through the applyd sidecar. Safe to share between threads.</summary>
/// <remarks>
/// An object is YAML or JSON text, a dictionary, a <c>JsonNode</c>, a model such as a KubernetesClient or KubeOps
/// entity, or a generated apply configuration. Where an object is only named, an <see cref="ObjectRef"/> serves too,
/// and text must be JSON. A failure throws <see cref="ApplydException"/>, and a cancelled call
/// <see cref="OperationCanceledException"/>.
/// </remarks>
public interface IApplydClient
{
    /// <summary>Makes the cluster hold these objects or <see cref="Item"/>s, given in any order. Nulls are skipped.</summary>
    Task<Outcome> ApplyAsync(
        IEnumerable<object?> objects, ApplyOptions? options = null, CancellationToken cancellationToken = default);

    /// <summary>
    /// Applies, and yields the events as they come. A failure is thrown after the last one.
    /// The call starts with the enumeration, and is cancelled if that ends early.
    /// </summary>
    IAsyncEnumerable<ApplyResponse> ApplyEventsAsync(
        IEnumerable<object?> objects, ApplyOptions? options = null, CancellationToken cancellationToken = default);

    /// <summary>
    /// Applies conditions, other status fields or both. Of <paramref name="resource"/> only its name and uid are sent,
    /// and its generation as each condition's observedGeneration. Status that this manager leaves out is removed.
    /// </summary>
    Task<Outcome> ApplyStatusAsync(
        object resource,
        IEnumerable<object>? conditions = null,
        object? status = null,
        StatusOptions? options = null,
        CancellationToken cancellationToken = default);

    /// <summary>Deletes these objects, <see cref="Item"/>s or <see cref="ObjectRef"/>s. Nulls are skipped.</summary>
    Task<Outcome> DeleteAsync(
        IEnumerable<object?> objects, DeleteOptions? options = null, CancellationToken cancellationToken = default);

    /// <summary>Deletes, and yields the events as <see cref="ApplyEventsAsync"/> does.</summary>
    IAsyncEnumerable<DeleteResponse> DeleteEventsAsync(
        IEnumerable<object?> objects, DeleteOptions? options = null, CancellationToken cancellationToken = default);

    /// <summary>
    /// Removes what was applied with prune for an owner that is being deleted. It never waits: call it again after
    /// <see cref="Outcome.RetryAfter"/>, and remove the owner's finalizer once it is <see cref="Outcome.Ready"/>.
    /// </summary>
    /// <remarks>The default is for implementations that are older than this method.</remarks>
    Task<Outcome> FinalizeAsync(object owner, FinalizeOptions? options = null, CancellationToken cancellationToken = default) =>
        Task.FromException<Outcome>(new NotSupportedException($"{GetType().Name} does not implement {nameof(FinalizeAsync)}."));

    /// <summary>
    /// Says when a set that was applied with prune needs another apply. It starts with the enumeration, has no deadline,
    /// and reconnects by itself, after one <see cref="WatchEvent.Health"/> that is not healthy. Only a failure that is
    /// not retryable is thrown. Disposing the client cancels it.
    /// </summary>
    /// <remarks>The default is for implementations that are older than this method.</remarks>
    IAsyncEnumerable<WatchEvent> WatchAsync(WatchOptions? options = null, CancellationToken cancellationToken = default) =>
        throw new NotSupportedException($"{GetType().Name} does not implement {nameof(WatchAsync)}.");

    /// <summary>
    /// Patches one object. The target's uid is a precondition; its resourceVersion is one only in an <see cref="ObjectRef"/>.
    /// </summary>
    Task<Patched> PatchAsync(
        object target, Patch patch, PatchOptions? options = null, CancellationToken cancellationToken = default);

    /// <summary>Sends only the difference between an object as it was read and as it should be.</summary>
    Task<Patched> EditAsync(
        object original, object modified, PatchOptions? options = null, CancellationToken cancellationToken = default);

    /// <summary>Runs <paramref name="change"/> on a copy of <paramref name="original"/>, and sends only the difference.</summary>
    Task<Patched> EditAsync<T>(
        T original, Action<T> change, PatchOptions? options = null, CancellationToken cancellationToken = default)
        where T : class;

    /// <summary>Reads the fields that a manager has applied to an object, and who owns the rest.</summary>
    Task<Extracted> ExtractAsync(
        object target, ExtractOptions? options = null, CancellationToken cancellationToken = default);

    /// <summary>Describes the sidecar and its cluster.</summary>
    Task<GetInfoResponse> InfoAsync(RequestOptions? options = null, CancellationToken cancellationToken = default);
}
