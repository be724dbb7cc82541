namespace Applyd.Tests;

/// <summary>Reads a watch's events one by one, and only when asked.</summary>
internal sealed class Listener(IAsyncEnumerable<WatchEvent> watch) : IAsyncDisposable
{
    private readonly IAsyncEnumerator<WatchEvent> _events = watch.GetAsyncEnumerator();

    /// <summary>Every event that has been read.</summary>
    public List<WatchEvent> Seen { get; } = [];

    public async Task<WatchEvent> NextAsync()
    {
        That(await _events.MoveNextAsync());
        Seen.Add(_events.Current);
        return _events.Current;
    }

    public async Task<WatchEvent> UntilAsync(Func<WatchEvent, bool> wanted)
    {
        while (!wanted(await NextAsync()))
        {
        }

        return _events.Current;
    }

    public Task SyncedAsync() => UntilAsync(next => next.Synced is not null);

    public async Task<Trigger> TriggerAsync(TriggerCause cause) => (await UntilAsync(next => next.Trigger?.Cause == cause)).Trigger!;

    public Task<WatchEvent> LossAsync() => UntilAsync(next => next.Error is not null);

    public ValueTask DisposeAsync() => _events.DisposeAsync();
}
