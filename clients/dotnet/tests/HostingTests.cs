using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Diagnostics.HealthChecks;
using Microsoft.Extensions.Options;

namespace Applyd.Tests;

/// <summary>The client among an application's services, and a stub in its place.</summary>
internal sealed class HostingTests(Scene scene)
{
    public async Task the_configuration_is_bound_and_code_has_the_last_word()
    {
        var section = Section(("Endpoint", scene.Cluster.Endpoint), ("FieldManager", "configured"), ("Timeout", "00:00:42"));
        await using var services = new ServiceCollection().AddApplyd(section, options => options.FieldManager += "-in-code").BuildServiceProvider();
        var client = services.GetRequiredService<IApplydClient>();

        await client.ApplyAsync([scene.ConfigMap()]);

        Sequence(["configured-in-code"], (await client.ExtractAsync(scene.ConfigMap())).Owners.Select(field => field.Manager.Name));
        Equal(TimeSpan.FromSeconds(42), services.GetRequiredService<IOptions<ApplydOptions>>().Value.Timeout);
    }

    public static async Task the_configuration_can_ask_for_a_spawn()
    {
        var section = Section(("Spawn:Args:0", "--fake"), ("Spawn:Args:1", "--log-level=error"));
        await using var services = new ServiceCollection().AddApplyd(section).BuildServiceProvider();
        That(services.GetRequiredService<IOptions<ApplydOptions>>().Value.Spawn?.Args is ["--fake", _]);

        That((await services.GetRequiredService<IApplydClient>().InfoAsync()).Fake);
    }

    public async Task the_health_check_follows_the_sidecar()
    {
        using var vacancy = new Vacancy(scene.Transport);
        var section = Section(("Endpoint", vacancy.Endpoint));
        await using var services = new ServiceCollection().AddLogging().AddApplyd(section).AddApplyd(section).BuildServiceProvider();
        Equal(HealthStatus.Unhealthy, await HealthAsync(services));

        using var started = await vacancy.FillAsync();
        await services.GetRequiredService<IApplydClient>().InfoAsync();

        Equal(HealthStatus.Healthy, await HealthAsync(services));
    }

    public static async Task a_silent_api_server_only_degrades_the_health_check()
    {
        var stub = Stub.Client(_ => Task.FromResult(new GetInfoResponse { KubernetesVersion = "" }));
        await using var services = new ServiceCollection().AddLogging().AddSingleton(stub).AddApplyd(Section()).BuildServiceProvider();

        Equal(HealthStatus.Degraded, await HealthAsync(services));
    }

    public static async Task without_a_configuration_there_is_no_health_check_and_the_first_call_wins()
    {
        await using var services = new ServiceCollection()
            .AddApplyd(options => options.FieldManager = "first")
            .AddApplyd(options => options.FieldManager = "second")
            .AddApplyd(null)
            .BuildServiceProvider();

        Equal(null, services.GetService<HealthCheckService>());
        Equal("first", services.GetRequiredService<IOptions<ApplydOptions>>().Value.FieldManager);
    }

    public static async Task a_stub_gives_outcomes_that_read_like_real_ones()
    {
        var created = new ObjectResult { Object = new() { Kind = "Secret", Name = "login" }, Action = ResultAction.Created };
        var pause = TimeSpan.FromSeconds(3);
        var busy = Outcomes.Failed(new() { Kind = ErrorKind.Unavailable, Retryable = true, Message = "Busy" });

        var ready = await Stub.Client(_ => Task.FromResult(Outcomes.Ready(created))).ApplyAsync([]);
        var starting = await Stub.Client(_ => Task.FromResult(Outcomes.NotReady("Starting", pause))).ApplyAsync([]);
        var failure = await Fails(ErrorKind.Unavailable, () => Stub.Client(_ => throw new ApplydException(busy)).ApplyAsync([]));

        That(ready is { Ready: true, RetryAfter: null, Summary.Created: 1 } && ready.Result("Secret", "login") == created);
        Equal((new Condition("Ready", "False", "Progressing", "Starting"), pause), (starting.Conditions()[0], starting.RetryAfter));
        Equal(new Condition("Ready", "False", "Unavailable", "Busy"), failure.Outcome.Conditions()[0]);
        That(failure.Outcome.RetryAfter > TimeSpan.Zero);
    }

    private static IConfigurationSection Section(params (string Key, string? Value)[] settings) => new ConfigurationBuilder()
        .AddInMemoryCollection(settings.ToDictionary(setting => $"Applyd:{setting.Key}", setting => setting.Value))
        .Build().GetSection("Applyd");

    private static async Task<HealthStatus> HealthAsync(IServiceProvider services) =>
        (await services.GetRequiredService<HealthCheckService>().CheckHealthAsync()).Entries["applyd"].Status;
}
