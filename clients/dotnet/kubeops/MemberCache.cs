using Applyd.V1;

namespace Applyd.KubeOps;

/// <summary>What a watch has told of its members, and whether that is all of them.</summary>
internal sealed class MemberCache
{
    private readonly object _gate = new();
    private readonly Dictionary<string, Dictionary<Key, WatchEvent>> _byOwnerUid = [];
    private TaskCompletionSource _synced = new(TaskCreationOptions.RunContinuationsAsynchronously);

    public void Observe(WatchEvent next)
    {
        lock (_gate)
        {
            if (next.Member is { Owner: { } owner } member)
            {
                Store(owner.Uid, member, next);
            }
            else if (next.Synced is not null)
            {
                _synced.TrySetResult();
            }
            else if (next.Error is not null)
            {
                // The next stream sends what exists, and says nothing of what went meanwhile.
                _byOwnerUid.Clear();
                _synced = _synced.Task.IsCompleted ? new(TaskCreationOptions.RunContinuationsAsynchronously) : _synced;
            }
        }
    }

    /// <summary>Waits until the watch has caught up, since an object that is missing would pass for one that does not exist.</summary>
    public async Task<LiveObjects> WhenSyncedAsync(string ownerUid, CancellationToken cancellationToken)
    {
        while (true)
        {
            Task synced;
            lock (_gate)
            {
                synced = _synced.Task;
                if (synced.IsCompleted)
                {
                    var members = _byOwnerUid.GetValueOrDefault(ownerUid) ?? [];
                    return new([.. members.DistinctBy(member => member.Key with { SetName = "" }).Select(member => member.Value)]);
                }
            }

            await synced.WaitAsync(cancellationToken).ConfigureAwait(false);
        }
    }

    private void Store(string ownerUid, Member member, WatchEvent next)
    {
        var named = member.Object;
        var group = named.ApiVersion.Split('/') is [var prefix, _] ? prefix : "";
        var key = new Key(member.SetName, group, named.Kind, named.Namespace, named.Name);
        var members = _byOwnerUid.GetValueOrDefault(ownerUid) ?? (_byOwnerUid[ownerUid] = []);
        if (!member.Deleted)
        {
            members[key] = next;
            return;
        }

        members.Remove(key);
        if (members.Count == 0)
        {
            _byOwnerUid.Remove(ownerUid);
        }
    }

    // With the set's name, since an object that moves to another set is reported as deleted from the first.
    private readonly record struct Key(string SetName, string Group, string Kind, string Namespace, string Name);
}
