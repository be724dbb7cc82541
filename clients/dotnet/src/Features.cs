using System.Collections;
using System.Text.RegularExpressions;
using Applyd.V1;
using Google.Protobuf;

namespace Applyd;

/// <summary>A request's required_features. Most features are named as their field.</summary>
internal static partial class Features
{
    /// <summary>Every server has these, so nobody needs to ask. The first release also ignores required_features.</summary>
    public static readonly IReadOnlySet<string> FirstRelease = new HashSet<string>
    {
        "adopt", "always_send", "apply", "create_only", "delete", "diff", "dry_run", "edit", "extract", "force",
        "migrate_from", "observed_resource_version", "owner", "patch", "preflight", "prune", "recreate", "report_drift",
        "retain", "return_objects", "rules", "subresource", "wait",
    };

    // Fields that come with their RPC, and those that a server may safely ignore.
    private static readonly HashSet<string> NotRequired = new()
    {
        "allow_data_loss", "content", "field_manager", "json_patch", "manifests", "merge_patch", "namespace", "object",
        "objects", "orphan_dependents", "return_object", "source", "strategic_merge_patch", "owner_generation",
        "members", "namespaces", "observe_only", "owner_kind", "skip_initial_resync",
    };

    // The other fields of Prune come with it.
    private static readonly HashSet<string> PruneFeatures = new() { "previous", "when_ready", "blockers_first" };

    /// <summary>Makes a request require the features that it and its manifests use, and more. Gives all of them.</summary>
    public static IList<string> Declare(IMessage request, IEnumerable<string> more)
    {
        var all = UsedBy(request).Except(NotRequired).Union(more).Order(StringComparer.Ordinal).ToList();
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

    private static IEnumerable<string> UsedBy(IMessage request) => FieldsOf(request).Concat(request switch
    {
        ApplyRequest apply => apply.Manifests.SelectMany(UsedByManifest).Concat(UsedByPrune(apply.Prune)),
        DeleteRequest delete => delete.Manifests.SelectMany(UsedByManifest),
        WatchRequest => ["watch"],
        _ => [],
    });

    private static IEnumerable<string> UsedByManifest(Manifest manifest)
    {
        var fields = FieldsOf(manifest).Select(name => name == "adopt" ? "adopt_one" : name);
        return fields.Concat(OptionAnnotation().Matches(manifest.Content).SelectMany(UsedByAnnotation));
    }

    // A server can have option_annotations and yet be older than watch-fields.
    private static IEnumerable<string> UsedByAnnotation(Match annotation) =>
        annotation.Groups[1].Value == "watch-fields" ? ["option_annotations", "watch_fields"] : ["option_annotations"];

    private static IEnumerable<string> UsedByPrune(Prune prune) =>
        FieldsOf(prune).Where(PruneFeatures.Contains).Select(name => $"prune_{name}");

    // An older server would ignore these. The boundary leaves out applyd.io/retained-by, which every server writes.
    [GeneratedRegex(@"applyd\.io/(after|ready-when|failed-when|run-once|restart-on|grow-claims|retain|create-only|keep-live|watch-fields)\b")]
    private static partial Regex OptionAnnotation();

    private static IEnumerable<string> FieldsOf(IMessage message) => message.Descriptor.Fields.InDeclarationOrder()
        .Where(field => IsSet(field.Accessor.GetValue(message))).Select(field => field.Name);

    private static bool IsSet(object? value) => value switch
    {
        null => false,
        IMessage message => message.CalculateSize() > 0,
        IEnumerable textOrList => textOrList.GetEnumerator().MoveNext(),
        _ => !value.Equals(Activator.CreateInstance(value.GetType())),
    };
}
