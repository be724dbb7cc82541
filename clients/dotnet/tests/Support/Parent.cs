namespace Applyd.Tests;

/// <summary>A program that spawns applyd and starts a fake, says how that went, and keeps both until its input closes.</summary>
internal static class Parent
{
    public const string Flag = "--be-a-parent";

    public static async Task<int> RunAsync(string kubeconfig)
    {
        try
        {
            using var client = new ApplydClient(new() { Spawn = new() { Kubeconfig = kubeconfig } });
            await client.InfoAsync();
            using var cluster = await FakeCluster.StartAsync();
            Console.WriteLine("started");
            await Console.In.ReadToEndAsync();
            return 0;
        }
        catch (ApplydException failure)
        {
            Console.WriteLine($"retryable={failure.Retryable} {failure.Message}");
            return 1;
        }
    }
}
