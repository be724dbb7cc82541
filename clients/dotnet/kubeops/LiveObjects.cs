using Applyd.V1;

namespace Applyd.KubeOps;

/// <summary>The objects that an entity's reconciles have applied or read, at one moment. They can lag behind the cluster.</summary>
public sealed class LiveObjects
{
    private readonly IReadOnlyList<WatchEvent> _members;

    internal LiveObjects(IReadOnlyList<WatchEvent> members) => _members = members;

    /// <summary>Names each of them.</summary>
    public IEnumerable<ObjectRef> References => _members.Select(member => member.Member!.Object);

    /// <summary>A copy of one object, or null if there is none. The namespace is needed only to tell two apart.</summary>
    /// <exception cref="InvalidOperationException">Several match, or the object exists and applyd could not send it.</exception>
    public T? Find<T>(string kind, string name, string? @namespace = null)
        where T : class
    {
        bool Matches(ObjectRef named) => named.Kind == kind && named.Name == name && (@namespace is null || named.Namespace == @namespace);

        return _members.SingleOrDefault(member => Matches(member.Member!.Object))?.ObjectAs<T>();
    }
}
