using Applyd.V1;

namespace Applyd;

/// <summary>One manager's part of an object, and who owns the rest.</summary>
public sealed class Extracted
{
    private readonly ExtractResponse _response;
    private readonly ObjectCodec _codec;

    /// <summary>Wraps a response, for a test double of <see cref="IApplydClient"/>.</summary>
    public Extracted(ExtractResponse response)
        : this(response, ObjectCodec.Default)
    {
    }

    internal Extracted(ExtractResponse response, ObjectCodec codec)
    {
        _response = response;
        _codec = codec;
    }

    /// <inheritdoc cref="ExtractResponse.Owners"/>
    public IReadOnlyList<OwnedField> Owners => _response.Owners;

    /// <inheritdoc cref="ExtractResponse.OwnersTruncated"/>
    public bool OwnersTruncated => _response.OwnersTruncated;

    /// <summary>
    /// The manager's part, ready to change and apply. Choose a type that can leave a field unset, such as
    /// <c>JsonObject</c> or a generated apply configuration: a plain <c>int</c> would come back as a claim to 0.
    /// </summary>
    /// <exception cref="InvalidOperationException">No field manager was named.</exception>
    public T ObjectAs<T>() => _response.ObjectJson.Length > 0
        ? _codec.Read<T>(_response.ObjectJson)
        : throw new InvalidOperationException("Only the owners were extracted: name a FieldManager to get its part.");
}
