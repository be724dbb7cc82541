using Applyd.V1;

namespace Applyd;

/// <summary>A call that was refused, failed or was cut, with all that it reported until then.</summary>
public sealed class ApplydException : Exception
{
    /// <summary>Wraps an outcome that has an error.</summary>
    public ApplydException(Outcome outcome, Exception? innerException = null)
        : base(outcome.Error?.Message, innerException)
    {
        Error = outcome.Error ?? throw new ArgumentException("The outcome has no error.", nameof(outcome));
        Outcome = outcome;
    }

    /// <summary>The failure in full.</summary>
    public ApplyError Error { get; }

    /// <summary>The results, conflicts and diffs of the call. Some objects may well have been written.</summary>
    public Outcome Outcome { get; }

    /// <inheritdoc cref="ApplyError.Kind"/>
    public ErrorKind Kind => Error.Kind;

    /// <inheritdoc cref="ApplyError.Retryable"/>
    public bool Retryable => Error.Retryable;

    /// <inheritdoc cref="ApplyError.Paths"/>
    public IReadOnlyList<string> Paths => Error.Paths;
}
