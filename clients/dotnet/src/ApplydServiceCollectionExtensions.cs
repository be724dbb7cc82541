using Applyd;
using Microsoft.Extensions.DependencyInjection.Extensions;

namespace Microsoft.Extensions.DependencyInjection;

/// <summary>Registers the applyd client.</summary>
public static class ApplydServiceCollectionExtensions
{
    /// <summary>Adds <see cref="IApplydClient"/> as a singleton, unless one is registered already.</summary>
    public static IServiceCollection AddApplyd(this IServiceCollection services, Action<ApplydOptions>? configure = null)
    {
        services.TryAddSingleton<IApplydClient>(_ =>
        {
            var options = new ApplydOptions();
            configure?.Invoke(options);
            return new ApplydClient(options);
        });
        return services;
    }
}
