namespace Applyd.KubeOps;

/// <summary>When to reconcile an entity again. KubeOps' own retries give up after a few, so nothing is left to them.</summary>
internal static class Requeue
{
    public static readonly TimeSpan Longest = TimeSpan.FromMinutes(5);

    private const double FirstSeconds = 5;

    /// <summary>Null if a trigger or a new spec will tell.</summary>
    public static TimeSpan? After(Outcome outcome, int earlierFailures) => outcome.RetryAfter ?? outcome switch
    {
        { Error: not null } => Backoff(earlierFailures),
        { Watched: true } => null,
        _ => (TimeSpan?)Longest,
    };

    /// <summary>Even what no retry mends can end without a trigger, as when a right is granted or a foreign object goes.</summary>
    public static TimeSpan Backoff(int earlierFailures) =>
        TimeSpan.FromSeconds(Math.Min(FirstSeconds * Math.Pow(2, earlierFailures), Longest.TotalSeconds));

    public static TimeSpan? Soonest(params TimeSpan?[] pauses) => pauses.Min();
}
