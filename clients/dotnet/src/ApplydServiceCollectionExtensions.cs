using Applyd;
using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.Options;

namespace Microsoft.Extensions.DependencyInjection;

/// <summary>Registers the applyd client.</summary>
public static class ApplydServiceCollectionExtensions
{
    /// <summary>Adds <see cref="IApplydClient"/> as a singleton, unless one is registered already.</summary>
    public static IServiceCollection AddApplyd(this IServiceCollection services, Action<ApplydOptions>? configure = null)
    {
        if (services.Any(service => service is { IsKeyedService: false } && service.ServiceType == typeof(IApplydClient)))
        {
            return services;
        }

        return services
            .Configure<ApplydOptions>(options => configure?.Invoke(options))
            .AddSingleton<IApplydClient>(provider => new ApplydClient(provider.GetRequiredService<IOptions<ApplydOptions>>().Value));
    }

    /// <summary>Adds <see cref="IApplydClient"/> as a singleton, unless one is registered already, and the health check "applyd".</summary>
    /// <param name="services">The application's services.</param>
    /// <param name="configuration">A section whose keys are the properties of <see cref="ApplydOptions"/>.</param>
    /// <param name="configure">Runs after the section is bound.</param>
    public static IServiceCollection AddApplyd(this IServiceCollection services, IConfiguration configuration, Action<ApplydOptions>? configure = null)
    {
        // Two checks of one name would fail the first probe.
        if (!services.Any(service => service.ServiceType == typeof(SidecarHealthCheck)))
        {
            services.AddTransient<SidecarHealthCheck>().AddHealthChecks().AddCheck<SidecarHealthCheck>("applyd");
        }

        return services.AddApplyd(options =>
        {
            configuration.Bind(options);
            configure?.Invoke(options);
        });
    }
}
