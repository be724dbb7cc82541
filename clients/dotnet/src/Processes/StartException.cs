namespace Applyd.Processes;

/// <summary>applyd could not be run, or did not come to listen.</summary>
internal sealed class StartException(string message, bool retryable, Exception? cause = null) : Exception(message, cause)
{
    public bool Retryable => retryable;
}
