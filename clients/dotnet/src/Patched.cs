using Applyd.V1;

namespace Applyd;

/// <summary>A patch or an edit that succeeded.</summary>
public sealed class Patched
{
    private readonly ObjectCodec _codec;

    /// <summary>Wraps a response, for a test double of <see cref="IApplydClient"/>.</summary>
    public Patched(PatchResponse response)
        : this(response, ObjectCodec.Default)
    {
    }

    internal Patched(PatchResponse response, ObjectCodec codec)
    {
        _codec = codec;
        Result = response.Result;
        SentPatch = response.SentPatch;
    }

    /// <inheritdoc cref="PatchResponse.Result"/>
    public ObjectResult Result { get; }

    /// <inheritdoc cref="PatchResponse.SentPatch"/>
    public string SentPatch { get; }

    /// <summary>The patched object, with <see cref="PatchOptions.ReturnObject"/>.</summary>
    /// <exception cref="InvalidOperationException">The result holds no object.</exception>
    public T ObjectAs<T>() => _codec.ReadLive<T>(Result, nameof(PatchOptions.ReturnObject));
}
