using Applyd.V1;
using Google.Protobuf.WellKnownTypes;

namespace Applyd.Testing;

/// <summary>Makes the usual outcomes, for a stub of <see cref="IApplydClient"/>. <see cref="Outcome"/>'s constructor makes any other.</summary>
public static class Outcomes
{
    /// <summary>Nothing failed, and every object is ready.</summary>
    public static Outcome Ready(params ObjectResult[] results) => Of(results, new() { Ready = true });

    /// <summary>Nothing failed, and an object is not ready yet.</summary>
    public static Outcome NotReady(string reason, TimeSpan? retryAfter = null, params ObjectResult[] results) =>
        Of(results, new() { NotReadyReason = reason, RetryAfter = retryAfter?.ToDuration() });

    /// <summary>The call failed. A stub throws this in an <see cref="ApplydException"/>, as the client does.</summary>
    public static Outcome Failed(ApplyError error, params ObjectResult[] results) => Of(results, new() { Error = error });

    private static Outcome Of(ObjectResult[] results, Summary summary)
    {
        uint Count(ResultAction action) => (uint)results.Count(result => result.Action == action);

        summary.Created = Count(ResultAction.Created);
        summary.Configured = Count(ResultAction.Configured);
        summary.Unchanged = Count(ResultAction.Unchanged);
        summary.Recreated = Count(ResultAction.Recreated);
        summary.Deleted = Count(ResultAction.Deleted);
        summary.Skipped = Count(ResultAction.Skipped);
        summary.Failed = Count(ResultAction.Failed);
        summary.Waiting = Count(ResultAction.Waiting);
        return new([.. results.Select(result => new ApplyResponse { Result = result }), new() { Summary = summary }]);
    }
}
