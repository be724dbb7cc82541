using System.Reflection;
using System.Runtime.Versioning;

namespace Applyd.Tests;

/// <summary>Runs every public method of the suites, or those whose name contains the argument.</summary>
[UnsupportedOSPlatform("windows")]
internal static class Runner
{
    private static readonly TimeSpan Patience = TimeSpan.FromMinutes(3);

    private static readonly (Type Suite, Transport Transport)[] Runs =
    [
        (typeof(ContractTests), Transport.Unix),
        (typeof(ContractTests), Transport.Tcp),
        (typeof(ModelTests), Transport.Unix),
        (typeof(OptionTests), Transport.Unix),
        (typeof(RolloutTests), Transport.Unix),
        (typeof(ConnectionTests), Transport.Unix),
        (typeof(WatchTests), Transport.Unix),
        (typeof(WatchTests), Transport.Tcp),
        (typeof(WatchConnectionTests), Transport.Unix),
        (typeof(SpawnTests), Transport.Unix),
        (typeof(BinaryTests), Transport.Unix),
        (typeof(FakeClusterTests), Transport.Unix),
        (typeof(HostingTests), Transport.Unix),
        (typeof(OwnerOptionTests), Transport.Unix),
        (typeof(ControllerTests), Transport.Unix),
        (typeof(ControllerPartTests), Transport.Unix),
        (typeof(SuccessionTests), Transport.Unix),
        (typeof(ExampleTests), Transport.Unix),
    ];

    private static async Task<int> Main(string[] args)
    {
        if (args is [Parent.Flag, var kubeconfig])
        {
            return await Parent.RunAsync(kubeconfig);
        }

        var (passed, failed) = (0, 0);
        foreach (var (suite, transport) in Runs)
        {
            // Tests of the environment set it themselves.
            var listen = transport == Transport.Tcp ? "127.0.0.1:0" : null;
            using var cluster = await FakeCluster.StartAsync(new() { Listen = listen, SetEnvironment = false });
            foreach (var test in suite.GetMethods(BindingFlags.Public | BindingFlags.Instance | BindingFlags.Static | BindingFlags.DeclaredOnly))
            {
                var name = $"{suite.Name}.{test.Name} ({transport})";
                if (!args.All(name.Contains))
                {
                    continue;
                }

                try
                {
                    var instance = test.IsStatic ? null : Activator.CreateInstance(suite, await Scene.CreateAsync(cluster, transport));
                    await ((Task)test.Invoke(instance, BindingFlags.DoNotWrapExceptions, null, [], null)!).WaitAsync(Patience);
                    Console.WriteLine($"ok   {name}");
                    passed++;
                }
                catch (Exception failure)
                {
                    Console.WriteLine($"FAIL {name}\n{failure}\n");
                    failed++;
                }
            }
        }

        Console.WriteLine($"{passed} passed, {failed} failed");
        return passed > 0 && failed == 0 ? 0 : 1;
    }
}
