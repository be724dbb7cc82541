using Applyd.Processes;
using Applyd.V1;
using Grpc.Core;

namespace Applyd;

/// <summary>One call to the sidecar: its deadline, what it has reported so far, and how it ends.</summary>
internal sealed class Call(ISidecar sidecar, ObjectCodec codec, TimeSpan timeout, CancellationToken cancellationToken)
{
    private const string ErrorTrailer = "applyd-error-bin";

    // Timers count coarser ticks than the wall clock, so one for the deadline can fire just before it.
    private static readonly TimeSpan TimerSlack = TimeSpan.FromMilliseconds(20);

    // Once a watch is synced, the sidecar sends a Health every ten seconds.
    private static readonly TimeSpan LongestSilence = TimeSpan.FromSeconds(30);

    private readonly List<ApplyResponse> _events = [];
    private readonly DateTime _deadline = DeadlineAfter(timeout);
    private Outcome? _outcome;
    private Dialer? _dialer;

    /// <summary>The outcome of a stream that has ended.</summary>
    public Outcome Outcome => _outcome ??= new(_events, null, codec);

    // A timer cannot be set for more than some weeks.
    private TimeSpan TimeLeft => (_deadline - DateTime.UtcNow).TotalMilliseconds switch
    {
        > int.MaxValue => Timeout.InfiniteTimeSpan,
        var left => TimeSpan.FromMilliseconds(Math.Max(left, 0)),
    };

    public async Task<T> UnaryAsync<T>(Func<Connection, CallOptions, AsyncUnaryCall<T>> start)
    {
        using var call = await StartAsync(start).ConfigureAwait(false);
        return await ReceiveAsync(call.ResponseAsync).ConfigureAwait(false);
    }

    /// <summary>Yields a stream's events, and then throws unless it ended well.</summary>
    public async IAsyncEnumerable<T> StreamAsync<T>(Func<Connection, CallOptions, AsyncServerStreamingCall<T>> start, Func<T, ApplyResponse> asEvent)
    {
        using var call = await StartAsync(start).ConfigureAwait(false);
        while (await ReceiveAsync(call.ResponseStream.MoveNext(CancellationToken.None)).ConfigureAwait(false))
        {
            _events.Add(asEvent(call.ResponseStream.Current));
            yield return call.ResponseStream.Current;
        }

        if (Outcome.Summary is null)
        {
            throw Failure(Unavailable("the stream ended without a summary"), null);
        }

        if (Outcome.Error is not null)
        {
            throw new ApplydException(Outcome);
        }
    }

    /// <summary>Yields a watch's events and keeps none. It always ends by throwing.</summary>
    public async IAsyncEnumerable<WatchResponse> WatchAsync(Func<Connection, CallOptions, AsyncServerStreamingCall<WatchResponse>> start)
    {
        using var call = await StartAsync(start).ConfigureAwait(false);
        var patience = Timeout.InfiniteTimeSpan;
        while (await MoveNextAsync(call.ResponseStream, patience).ConfigureAwait(false))
        {
            if (call.ResponseStream.Current.Synced is not null)
            {
                patience = LongestSilence;
            }

            yield return call.ResponseStream.Current;
        }

        throw Failure(Unavailable("the stream ended"), null);
    }

    private async Task<T> StartAsync<T>(Func<Connection, CallOptions, T> start)
    {
        cancellationToken.ThrowIfCancellationRequested();
        try
        {
            var connection = await sidecar.ConnectAsync().WaitAsync(TimeLeft, cancellationToken).ConfigureAwait(false);
            _dialer = connection.Dialer;
            return start(connection, new(connection.Headers(), _deadline, cancellationToken));
        }
        catch (TimeoutException)
        {
            throw Failure(new() { Kind = ErrorKind.Timeout, Retryable = true, Message = "applyd did not start in time" }, null);
        }
        catch (StartException failure)
        {
            cancellationToken.ThrowIfCancellationRequested();
            throw Failure(new() { Kind = ErrorKind.Unavailable, Retryable = failure.Retryable, Message = failure.Message }, failure.InnerException);
        }
    }

    // The timer runs only during a read, so that a slow consumer is not taken for a silent sidecar.
    private async Task<bool> MoveNextAsync<T>(IAsyncStreamReader<T> stream, TimeSpan patience)
    {
        using var silence = new CancellationTokenSource(patience);
        try
        {
            return await ReceiveAsync(stream.MoveNext(silence.Token)).ConfigureAwait(false);
        }
        catch (ApplydException) when (silence.IsCancellationRequested)
        {
            throw Failure(Unavailable($"the stream was silent for {patience.TotalSeconds} s"), null);
        }
    }

    private async Task<T> ReceiveAsync<T>(Task<T> reply)
    {
        try
        {
            return await reply.ConfigureAwait(false);
        }
        catch (RpcException cause)
        {
            cancellationToken.ThrowIfCancellationRequested();
            throw Failure(ErrorOf(cause), cause);
        }
    }

    private ApplydException Failure(ApplyError error, Exception? cause) => new(new Outcome(_events, error, codec), cause);

    private ApplyError ErrorOf(RpcException cause)
    {
        if (cause.Trailers.GetValueBytes(ErrorTrailer) is { } trailer)
        {
            return ApplyError.Parser.ParseFrom(trailer);
        }

        // The sidecar's transport ends a call at its deadline too, but as CANCELLED.
        if (cause.StatusCode == StatusCode.DeadlineExceeded || DateTime.UtcNow + TimerSlack >= _deadline)
        {
            var detail = _dialer?.Obstacle is { } obstacle ? $"could not be reached: {obstacle}" : "did not finish in time";
            return new() { Kind = ErrorKind.Timeout, Retryable = true, Message = $"applyd at {_dialer?.Endpoint} {detail}" };
        }

        return cause.StatusCode switch
        {
            StatusCode.OutOfRange => new() { Kind = ErrorKind.TooLarge, Message = cause.Status.Detail },
            StatusCode.NotFound => new() { Kind = ErrorKind.NotFound, Message = cause.Status.Detail },
            StatusCode.InvalidArgument => new() { Kind = ErrorKind.Invalid, Message = cause.Status.Detail },
            StatusCode.Unimplemented => new() { Kind = ErrorKind.Unsupported, Message = $"applyd at {_dialer?.Endpoint} does not offer this call; upgrade it" },
            _ => Unavailable(cause.Status.Detail),
        };
    }

    private ApplyError Unavailable(string detail) => new()
    {
        Kind = ErrorKind.Unavailable,
        Retryable = true,
        Message = $"The call to applyd at {_dialer?.Endpoint} was cut: {detail}",
    };

    private static DateTime DeadlineAfter(TimeSpan timeout)
    {
        var now = DateTime.UtcNow;
        return timeout == Timeout.InfiniteTimeSpan || timeout >= DateTime.MaxValue - now ? DateTime.MaxValue : now + timeout;
    }
}
