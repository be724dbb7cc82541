using Google.Protobuf;

namespace Applyd.V1;

// These messages hold unmasked objects, which ToString would otherwise put in a log.

public sealed partial class ObjectResult : ICustomDiagnosticMessage
{
    string ICustomDiagnosticMessage.ToDiagnosticString() =>
        JsonFormatter.Default.Format(new ObjectResult(this) { ObjectJson = "" });
}

public sealed partial class ExtractResponse : ICustomDiagnosticMessage
{
    string ICustomDiagnosticMessage.ToDiagnosticString() =>
        JsonFormatter.Default.Format(new ExtractResponse(this) { ObjectJson = "" });
}

public sealed partial class Member : ICustomDiagnosticMessage
{
    string ICustomDiagnosticMessage.ToDiagnosticString() =>
        JsonFormatter.Default.Format(new Member(this) { ObjectJson = "" });
}
