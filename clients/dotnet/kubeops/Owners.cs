using System.Collections.Concurrent;
using Applyd.V1;
using k8s;
using k8s.Models;

namespace Applyd.KubeOps;

/// <summary>
/// The entities that KubeOps has given to the controller. Only they may be queued on a trigger: applyd also reports those
/// that the controller's selectors leave out, and KubeOps would reconcile whatever it finds in its queue.
/// </summary>
internal sealed class Owners<TEntity>
    where TEntity : IKubernetesObject<V1ObjectMeta>
{
    private readonly ConcurrentDictionary<(string Namespace, string Name), Owner> _known = new();

    public Owner Remember(TEntity entity) =>
        _known.AddOrUpdate(Key(entity), _ => new(entity), (_, known) => known with { Entity = entity });

    public void Forget(TEntity entity) => _known.TryRemove(Key(entity), out _);

    public Owner? Find(ObjectRef named) => _known.GetValueOrDefault((named.Namespace, named.Name));

    private static (string, string) Key(TEntity entity) => (entity.Namespace() ?? "", entity.Name());

    internal sealed record Owner(TEntity Entity)
    {
        /// <summary>How many of its last attempts have failed in a row.</summary>
        public int Failures { get; set; }
    }
}
