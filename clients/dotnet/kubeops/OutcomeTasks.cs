namespace Applyd.KubeOps;

internal static class OutcomeTasks
{
    /// <summary>The outcome of a call, with its error in it in place of an exception.</summary>
    public static async Task<Outcome> EvenIfFailed(this Task<Outcome> call)
    {
        try
        {
            return await call.ConfigureAwait(false);
        }
        catch (ApplydException failure)
        {
            return failure.Outcome;
        }
    }
}
