using System.Collections;
using Applyd.V1;
using Google.Protobuf;

namespace Applyd;

/// <summary>A request's required_features. A feature is named as its field.</summary>
internal static class Features
{
    /// <summary>Every server has these, so nobody needs to ask. The first release also ignores required_features.</summary>
    public static readonly IReadOnlySet<string> FirstRelease = new HashSet<string>
    {
        "adopt", "always_send", "apply", "create_only", "delete", "diff", "dry_run", "edit", "extract", "force",
        "migrate_from", "observed_resource_version", "owner", "patch", "preflight", "prune", "recreate", "report_drift",
        "retain", "return_objects", "rules", "subresource", "wait",
    };

    // Fields that come with their RPC, and one that a server may safely ignore.
    private static readonly HashSet<string> NotRequired = new()
    {
        "allow_data_loss", "content", "field_manager", "json_patch", "manifests", "merge_patch", "namespace", "object",
        "objects", "orphan_dependents", "return_object", "source", "strategic_merge_patch", "owner_generation",
    };

    /// <summary>Makes a request require the features that it and its manifests use, and more. Gives all of them.</summary>
    public static IList<string> Declare(IMessage request, IEnumerable<string> more)
    {
        var all = FieldsOf(request).Except(NotRequired).Union(more).Order(StringComparer.Ordinal).ToList();
        var field = (IList<string>)request.Descriptor.FindFieldByName("required_features").Accessor.GetValue(request);
        all.ForEach(field.Add);
        return field;
    }

    /// <summary>Null if the server has them all.</summary>
    public static ApplyError? Refusal(IEnumerable<string> required, GetInfoResponse info)
    {
        var missing = string.Join(", ", required.Except(info.Features).Select(name => $"\"{name}\""));
        return missing.Length == 0
            ? null
            : new() { Kind = ErrorKind.Unsupported, Message = $"This applyd lacks {missing}, which the call requires; upgrade it" };
    }

    private static IEnumerable<string> FieldsOf(IMessage message) =>
        message.Descriptor.Fields.InDeclarationOrder().SelectMany(field => field.Accessor.GetValue(message) switch
        {
            IEnumerable<Manifest> manifests => manifests.SelectMany(FieldsOf),
            var value => IsSet(value) ? [field.Name] : [],
        });

    private static bool IsSet(object? value) => value switch
    {
        null => false,
        IMessage message => message.CalculateSize() > 0,
        IEnumerable textOrList => textOrList.GetEnumerator().MoveNext(),
        _ => !value.Equals(Activator.CreateInstance(value.GetType())),
    };
}
