using System.Text.Json;
using Applyd.V1;

namespace Applyd;

/// <summary>All that an apply, a delete or a finalize reported.</summary>
public sealed class Outcome
{
    // The pause to suggest when applyd could not send one of its own.
    private static readonly TimeSpan DefaultRetryAfter = TimeSpan.FromSeconds(5);

    private readonly ObjectCodec _codec;
    private readonly ILookup<(string, string, string, string), Progress> _progress;

    /// <summary>Makes an outcome of events, for a test double of <see cref="IApplydClient"/>.</summary>
    public Outcome(IEnumerable<ApplyResponse> events)
        : this([.. events], null, ObjectCodec.Default)
    {
    }

    internal Outcome(IReadOnlyList<ApplyResponse> events, ApplyError? callError, ObjectCodec codec)
    {
        List<T> All<T>(Func<ApplyResponse, T?> part) => [.. events.Select(part).OfType<T>()];

        _codec = codec;
        _progress = All(e => e.Progress).ToLookup(progress => Key(progress.Object));
        Results = All(e => e.Result);
        Diffs = All(e => e.Diff);
        Conflicts = All(e => e.Conflict);
        Drift = All(e => e.Drift);
        Summary = All(e => e.Summary).LastOrDefault();
        Error = Summary?.Error ?? callError;
    }

    /// <summary>How each object ended, pruned ones included, in the order in which they did.</summary>
    public IReadOnlyList<ObjectResult> Results { get; }

    /// <summary>What changed, for each object whose values did.</summary>
    public IReadOnlyList<Diff> Diffs { get; }

    /// <summary>The fields that another manager owned, and what became of each.</summary>
    public IReadOnlyList<Conflict> Conflicts { get; }

    /// <summary>The fields that others have added, with <see cref="ApplyOptions.ReportDrift"/>.</summary>
    public IReadOnlyList<Drift> Drift { get; }

    /// <summary>The totals. Null if the call was refused, or cut before them.</summary>
    public Summary? Summary { get; }

    /// <summary>Why the call failed. Null if it did not.</summary>
    public ApplyError? Error { get; }

    /// <summary>Nothing failed, and every applied object is ready; for a delete or a finalize, every object is gone.</summary>
    public bool Ready => Error is null && Summary is { Ready: true };

    /// <summary>One line on why <see cref="Ready"/> is false.</summary>
    public string NotReadyReason => Summary is { NotReadyReason.Length: > 0 } ? Summary.NotReadyReason : Error?.Message ?? "";

    /// <summary>When to reconcile again. Null if all is done, if only a change can help, or if a watch will tell.</summary>
    public TimeSpan? RetryAfter =>
        Summary?.RetryAfter?.ToTimeSpan() ?? (Error is { Retryable: true } ? Error.RetryAfter?.ToTimeSpan() ?? DefaultRetryAfter : null);

    /// <inheritdoc cref="Summary.Watched"/>
    public bool Watched => Summary is { Watched: true };

    /// <summary>One Ready condition, for <see cref="IApplydClient.ApplyStatusAsync"/>.</summary>
    public IReadOnlyList<Condition> Conditions()
    {
        // A call that broke after a good summary has failed, whatever that says.
        if (Summary is { Condition: { } sent } && (Summary.Error is not null || Error is null))
        {
            return [new(sent.Type, sent.Status, sent.Reason, sent.Message)];
        }

        // applyd sent none: the call was refused or cut, or the sidecar is older.
        if (Ready)
        {
            return [new("Ready", "True", "Ready")];
        }

        var reason = Error switch
        {
            null => "Progressing",
            _ when Enum.IsDefined(Error.Kind) => Error.Kind.ToString(),
            _ => "Failed",
        };
        return [new("Ready", "False", reason, NotReadyReason)];
    }

    /// <summary>The result for one object. The namespace is needed only to tell two apart.</summary>
    /// <exception cref="InvalidOperationException">Not exactly one result matches.</exception>
    public ObjectResult Result(string kind, string name, string? @namespace = null)
    {
        var matches = Results
            .Where(result => result.Object.Kind == kind && result.Object.Name == name)
            .Where(result => @namespace is null || result.Object.Namespace == @namespace)
            .ToList();
        return matches is [var only] ? only : throw new InvalidOperationException($"{matches.Count} results are for {kind} {name}, not one.");
    }

    /// <summary>An object's readiness at the end of the call, after any wait. Null if none was reported.</summary>
    public Readiness? ReadinessOf(ObjectResult result) =>
        _progress[Key(result.Object)].LastOrDefault()?.Readiness ?? result.Readiness;

    /// <summary>The live object of a result, with <see cref="ApplyOptions.ReturnObjects"/>.</summary>
    /// <exception cref="InvalidOperationException">The result holds no object.</exception>
    /// <exception cref="JsonException">The object does not fit the type.</exception>
    public T ObjectAs<T>(ObjectResult result) => _codec.ReadLive<T>(result, nameof(ApplyOptions.ReturnObjects));

    /// <summary>The live object of this kind and name, with <see cref="ApplyOptions.ReturnObjects"/>.</summary>
    /// <exception cref="InvalidOperationException">Not exactly one result matches, or it holds no object.</exception>
    /// <exception cref="JsonException">The object does not fit the type.</exception>
    public T ObjectAs<T>(string kind, string name, string? @namespace = null) => ObjectAs<T>(Result(kind, name, @namespace));

    /// <summary>A line for a log, such as "2 Created, 1 Unchanged; not ready".</summary>
    public override string ToString()
    {
        var counts = Results.GroupBy(result => result.Action).OrderBy(group => group.Key)
            .Select(group => $"{group.Count()} {group.Key}").DefaultIfEmpty("no results");
        return $"{string.Join(", ", counts)}; {(Ready ? "ready" : "not ready")}";
    }

    private static (string, string, string, string) Key(ObjectRef named) =>
        (named.ApiVersion, named.Kind, named.Namespace, named.Name);
}
