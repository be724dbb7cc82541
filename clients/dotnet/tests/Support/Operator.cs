using System.Collections.Concurrent;
using Applyd.KubeOps;
using Applyd.KubeOps.Testing;
using KubeOps.Abstractions.Entities;
using KubeOps.KubernetesClient;
using KubeOps.Operator;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

namespace Applyd.Tests;

/// <summary>The function of a controller, which can ask for the live objects.</summary>
internal delegate Task<Desired> Function(Site site, Func<Task<LiveObjects>> live);

/// <summary>A KubeOps operator in this process, for the Sites of a scene that lack the label "ignored".</summary>
internal sealed class Operator : IAsyncDisposable
{
    private readonly IHost _host;
    private readonly Journal _journal = new();

    private Operator(Scene scene, Function function, ControllerOptions options)
    {
        var builder = Host.CreateEmptyApplicationBuilder(new());
        builder.Logging.AddProvider(_journal).AddFilter("Applyd", LogLevel.Debug);
        builder.Services.AddSingleton(function).AddApplyd()
            .AddKubernetesOperator(settings => (settings.AutoAttachFinalizers, settings.Namespace) = (false, scene.Namespace))
            .AddControllerWithLabelSelector<Controller, Site, Selector>()
            .AddApplyd<Site>(options);
        builder.Services.UseFakeCluster(scene.Cluster);
        _host = builder.Build();
    }

    public string Log => string.Join('\n', _journal.Lines);

    public IKubernetesClient Kubernetes => _host.Services.GetRequiredService<IKubernetesClient>();

    public static async Task<Operator> StartAsync(Scene scene, Function function, ControllerOptions? options = null)
    {
        var started = new Operator(scene, function, options ?? new() { FieldManager = "operator" });
        await started._host.StartAsync();
        return started;
    }

    public static Task<Operator> StartAsync(Scene scene, Func<Site, Desired> function, ControllerOptions? options = null) =>
        StartAsync(scene, (site, _) => Task.FromResult(function(site)), options);

    public async ValueTask DisposeAsync()
    {
        await _host.StopAsync();
        _host.Dispose();
    }

    private sealed class Controller(ApplydReconciler<Site> reconciler, Function function) : ApplydController<Site>(reconciler)
    {
        protected override Task<Desired> DesiredAsync(Site entity, CancellationToken cancellationToken) =>
            function(entity, () => LiveAsync(entity, cancellationToken));
    }

    private sealed class Selector : IEntityLabelSelector<Site>
    {
        public ValueTask<string?> GetLabelSelectorAsync(CancellationToken cancellationToken) => new("!ignored");
    }

    private sealed class Journal : ILoggerProvider, ILogger
    {
        public ConcurrentQueue<string> Lines { get; } = new();

        public ILogger CreateLogger(string categoryName) => this;

        public IDisposable? BeginScope<TState>(TState state)
            where TState : notnull => null;

        public bool IsEnabled(LogLevel logLevel) => true;

        public void Log<TState>(LogLevel logLevel, EventId eventId, TState state, Exception? exception, Func<TState, Exception?, string> formatter) =>
            Lines.Enqueue($"{logLevel}: {formatter(state, exception)} {exception?.Message}");

        public void Dispose()
        {
        }
    }
}
