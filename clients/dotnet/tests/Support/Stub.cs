using System.Reflection;

namespace Applyd.Tests;

/// <summary>Stubs the client by a proxy, as mocking libraries do.</summary>
#pragma warning disable CA1852 // The proxy derives from it at run time.
internal class Stub : DispatchProxy
#pragma warning restore CA1852
{
    private Func<string, object> _answer = null!;

    /// <summary>The answer gets each call's method.</summary>
    public static IApplydClient Client(Func<string, object> answer)
    {
        var client = Create<IApplydClient, Stub>();
        ((Stub)client)._answer = answer;
        return client;
    }

    protected override object Invoke(MethodInfo? targetMethod, object?[]? args) => _answer(targetMethod!.Name);
}
