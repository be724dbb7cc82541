using System.Text.Json;
using Applyd.V1;

namespace Applyd;

/// <summary>One event of a watch. One of <see cref="Synced"/>, <see cref="Trigger"/>, <see cref="Health"/> and <see cref="Member"/> is set.</summary>
public sealed class WatchEvent
{
    private readonly WatchResponse _response;
    private readonly ObjectCodec _codec;

    /// <summary>Wraps a response, for a test double of <see cref="IApplydClient"/>.</summary>
    public WatchEvent(WatchResponse response)
        : this(response, ObjectCodec.Default)
    {
    }

    internal WatchEvent(WatchResponse response, ObjectCodec codec)
    {
        _response = response;
        _codec = codec;
    }

    /// <inheritdoc cref="V1.Synced"/>
    public Synced? Synced => _response.Synced;

    /// <inheritdoc cref="V1.Trigger"/>
    public Trigger? Trigger => _response.Trigger;

    /// <summary>How the sidecar's watches are doing. If the connection is lost, the client makes one that is not healthy.</summary>
    public Health? Health => _response.Health;

    /// <inheritdoc cref="V1.Member"/>
    public Member? Member => _response.Member;

    /// <summary>Why the connection was lost, with the <see cref="Health"/> that the client makes. Otherwise null.</summary>
    public ApplyError? Error { get; init; }

    /// <summary>The object of a <see cref="Member"/>.</summary>
    /// <exception cref="InvalidOperationException">The event holds no object: see <see cref="Member.ObjectJson"/>.</exception>
    /// <exception cref="JsonException">The object does not fit the type.</exception>
    public T ObjectAs<T>() => Member is { ObjectJson.Length: > 0 }
        ? _codec.Read<T>(Member.ObjectJson)
        : throw new InvalidOperationException("The event holds no object. It must be a Member that is neither deleted nor too large.");

    /// <summary>A line for a log, without a member's content.</summary>
    public override string ToString() => Error is null ? $"{_response}" : $"{_response} {Error.Message}";
}
