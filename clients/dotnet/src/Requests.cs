using Applyd.V1;
using Google.Protobuf.WellKnownTypes;

namespace Applyd;

/// <summary>Turns a call's arguments into the API's messages. Judging them is left to the sidecar.</summary>
internal sealed class Requests(ObjectCodec codec, string? defaultManager)
{
    public ApplyRequest Apply(IEnumerable<object?> objects, ApplyOptions options) => new()
    {
        Manifests = { Items(objects).Select(Manifest) },
        FieldManager = Manager(options.FieldManager),
        Force = options.Force,
        DryRun = options.DryRun,
        Namespace = options.Namespace ?? "",
        Owner = Owner(options.Owner),
        OwnerGeneration = options.Owner is null ? 0 : codec.Generation(options.Owner),
        Adopt = options.Adopt,
        MigrateFrom = { options.MigrateFrom },
        Prune = new()
        {
            Enabled = options.Prune,
            SetName = options.SetName ?? "",
            AllowEmpty = options.AllowEmpty,
            AllowDataLoss = options.AllowDataLoss,
            Previous = { options.PreviousSets },
            WhenReady = options.PruneWhenReady,
            BlockersFirst = options.PruneBlockersFirst,
        },
        Wait = options.Wait?.ToDuration(),
        Preflight = options.Preflight,
        ReturnObjects = options.ReturnObjects,
        AlwaysSend = options.AlwaysSend,
        ReportDrift = options.ReportDrift,
        Diff = options.Diff,
        ReadinessRules = { options.ReadinessRules },
        HelmHooks = options.HelmHooks,
        RecordEvents = options.RecordEvents,
        Reads = { options.Reads.OfType<object>().Select(codec.VersionedReference) },
        BlockOwnerDeletion = options.BlockOwnerDeletion,
        TakeOver = options.TakeOver,
        Finalizer = options.Finalizer ?? "",
        Events = { options.Events },
    };

    public DeleteRequest Delete(IEnumerable<object?> objects, DeleteOptions options)
    {
        var all = objects.ToList();
        return new()
        {
            Manifests = { Items(all.Where(value => value is not ObjectRef)).Select(Manifest) },
            Objects = { all.OfType<ObjectRef>() },
            Owner = Owner(options.Owner),
            Namespace = options.Namespace ?? "",
            DryRun = options.DryRun,
            OrphanDependents = options.OrphanDependents,
            Wait = options.Wait?.ToDuration(),
        };
    }

    public FinalizeRequest Finalize(object owner, FinalizeOptions options) => new()
    {
        Owner = codec.Reference(owner),
        FieldManager = Manager(options.FieldManager),
        Namespace = options.Namespace ?? "",
        DryRun = options.DryRun,
        AllowDataLoss = options.AllowDataLoss,
        Finalizer = options.Finalizer ?? "",
    };

    public WatchRequest Watch(WatchOptions options) => new()
    {
        FieldManager = Manager(options.FieldManager),
        Namespaces = { options.Namespaces },
        OwnerKind = options.OwnerKind ?? "",
        Members = options.Members,
        ObserveOnly = options.ObserveOnly,
        SkipInitialResync = options.SkipInitialResync,
    };

    public PatchRequest Patch(object target, Patch patch, PatchOptions options)
    {
        var request = patch.ToRequest(codec);
        request.Object = codec.Reference(target);
        return With(options, request);
    }

    public PatchRequest Edit(object original, object modified, PatchOptions options) =>
        ReferenceEquals(original, modified) && original is not string
            ? throw new ArgumentException("The original and the modified object are the same instance: make the changes in a copy.")
            : With(options, new() { Edit = new() { Original = codec.ObjectText(original), Modified = codec.ObjectText(modified) } });

    public ExtractRequest Extract(object target, ExtractOptions options) => new()
    {
        Object = codec.Reference(target),
        FieldManager = Manager(options.FieldManager),
        Subresource = options.Subresource ?? "",
    };

    private PatchRequest With(PatchOptions options, PatchRequest request)
    {
        request.FieldManager = Manager(options.FieldManager);
        request.Subresource = options.Subresource ?? "";
        request.DryRun = options.DryRun;
        request.ReturnObject = options.ReturnObject;
        return request;
    }

    private string Manager(string? named) => named ?? defaultManager ?? "";

    private ObjectRef? Owner(object? owner) => owner is null ? null : codec.Reference(owner);

    private static IEnumerable<Item> Items(IEnumerable<object?> objects) =>
        objects.Select(value => value as Item ?? new Item(value)).Where(item => item.Content is not null);

    private Manifest Manifest(Item item) => new()
    {
        Content = item.Content is ObjectRef or Item
            ? throw new ArgumentException($"An {item.Content.GetType().Name} cannot stand for an object's content.")
            : codec.ObjectText(item.Content!),
        Source = item.Source ?? "",
        Subresource = item.Subresource ?? "",
        Rules =
        {
            Rules(item.KeepLive, FieldPolicy.KeepLive),
            Rules(item.YieldFields, FieldPolicy.Yield),
            Rules(item.ForceFields, FieldPolicy.Force),
        },
        CreateOnly = item.CreateOnly,
        Retain = item.Retain,
        Recreate = new() { Enabled = item.Recreate, OrphanDependents = item.OrphanDependents, AllowDataLoss = item.AllowDataLoss },
        ObservedResourceVersion = item.ObservedResourceVersion ?? "",
        After = { item.After },
        ReadyWhen = item.ReadyWhen ?? "",
        FailedWhen = item.FailedWhen ?? "",
        RunOnce = item.RunOnce,
        RestartOn = { item.RestartOn },
        GrowClaims = item.GrowClaims,
        Adopt = item.Adopt,
        WatchFields = { item.WatchFields },
    };

    private static IEnumerable<FieldRule> Rules(IEnumerable<string> paths, FieldPolicy policy) =>
        paths.Select(path => new FieldRule { Path = path, Policy = policy });
}
