using System.Diagnostics;
using System.Runtime.CompilerServices;
using Applyd.V1;

namespace Applyd;

/// <summary>Joins the streams of one watch, by opening another after each retryable failure.</summary>
/// <param name="open">Opens a stream, which can end only by throwing.</param>
/// <param name="codec">Reads the members' objects.</param>
/// <param name="closed">Cancelled when the client is disposed.</param>
internal sealed class Watcher(Func<WatchRequest, CancellationToken, IAsyncEnumerable<WatchResponse>> open, ObjectCodec codec, CancellationToken closed)
{
    private static readonly TimeSpan ShortestPause = TimeSpan.FromMilliseconds(200);
    private static readonly TimeSpan LongestPause = TimeSpan.FromSeconds(5);

    public async IAsyncEnumerable<WatchEvent> EventsAsync(WatchRequest request, [EnumeratorCancellation] CancellationToken cancellationToken)
    {
        using var stop = CancellationTokenSource.CreateLinkedTokenSource(cancellationToken, closed);
        var pause = ShortestPause;
        var reportedLoss = false;
        while (true)
        {
            var opened = Stopwatch.GetTimestamp();
            ApplyError? loss;
            var stream = open(request, stop.Token).GetAsyncEnumerator(CancellationToken.None);
            await using (stream.ConfigureAwait(false))
            {
                while ((loss = await AdvanceAsync(stream, cancellationToken).ConfigureAwait(false)) is null)
                {
                    if (request.SkipInitialResync && stream.Current.Synced is not null)
                    {
                        // Only a resync makes up for a later gap. A copy, since the watch may be enumerated again.
                        request = new(request) { SkipInitialResync = false };
                    }

                    if (stream.Current.EventCase != WatchResponse.EventOneofCase.None)
                    {
                        reportedLoss = false;
                        yield return new(stream.Current, codec);
                    }
                }
            }

            // Time decides, not Synced: a sidecar that fails right after it would resync every set at the shortest pause.
            if (Stopwatch.GetElapsedTime(opened) > LongestPause)
            {
                pause = ShortestPause;
            }

            if (!reportedLoss)
            {
                reportedLoss = true;
                yield return new(new() { Health = new() { Healthy = false } }, codec) { Error = loss };
            }

            await Task.Delay(Jittered(pause, loss), stop.Token).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
            ThrowIfStopped(cancellationToken);
            pause = pause * 2 < LongestPause ? pause * 2 : LongestPause;
        }
    }

    /// <summary>Gives null once the stream has its next response, or else the retryable failure that ended it.</summary>
    private async Task<ApplyError?> AdvanceAsync(IAsyncEnumerator<WatchResponse> stream, CancellationToken cancellationToken)
    {
        try
        {
            await stream.MoveNextAsync().ConfigureAwait(false);
            return null;
        }
        catch (ApplydException failure) when (failure.Retryable)
        {
            return failure.Error;
        }
        catch (Exception failure) when (failure is OperationCanceledException or ObjectDisposedException)
        {
            ThrowIfStopped(cancellationToken);
            throw;
        }
    }

    // A caller tells its own cancellation by the exception's token, so that must not be the linked one.
    private void ThrowIfStopped(CancellationToken cancellationToken)
    {
        cancellationToken.ThrowIfCancellationRequested();
        if (closed.IsCancellationRequested)
        {
            throw new OperationCanceledException("The watch has ended, because its client was disposed.", closed);
        }
    }

    private static TimeSpan Jittered(TimeSpan pause, ApplyError loss) =>
        (loss.RetryAfter?.ToTimeSpan() ?? TimeSpan.Zero) + (pause * (1 + Random.Shared.NextDouble()) / 2);
}
