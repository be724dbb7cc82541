using k8s;
using k8s.Models;
using KubeOps.Abstractions.Builder;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Logging;

namespace Applyd.KubeOps;

/// <summary>Connects KubeOps to applyd.</summary>
public static class OperatorBuilderExtensions
{
    /// <summary>
    /// Adds what the <see cref="ApplydController{TEntity}"/> of one kind needs: its reconciler, its finalizer, and a hosted service
    /// for applyd's triggers. Register the controller as any other, and the client with <c>Services.AddApplyd</c>.
    /// </summary>
    /// <exception cref="InvalidOperationException">AutoAttachFinalizers is on, or this was called for the kind before.</exception>
    public static IOperatorBuilder AddApplyd<TEntity>(this IOperatorBuilder builder, ControllerOptions options)
        where TEntity : IKubernetesObject<V1ObjectMeta>
    {
        // Switching it off here would silently keep the operator's other finalizers from being attached.
        if (builder.Settings.AutoAttachFinalizers)
        {
            throw new InvalidOperationException(
                "Set AutoAttachFinalizers = false in AddKubernetesOperator: applyd adds its finalizer itself, and only where one is needed. "
                + "Attach finalizers of your own with an EntityFinalizerAttacher.");
        }

        if (builder.Services.Any(service => service.ServiceType == typeof(CallOptions<TEntity>)))
        {
            throw new InvalidOperationException($"AddApplyd has been called for {typeof(TEntity).Name} already. A kind has one controller.");
        }

        var calls = new CallOptions<TEntity>(options);
        if (options.TakeOver is not null)
        {
            ClaimTakeOver(builder.Services, new(calls.OwnerKind));
        }

        builder.Services
            .PostConfigure<ApplydOptions>(client => KubernetesJson.AddJsonOptions(json => client.SerializerOptions ??= json))
            .AddSingleton(calls)
            .AddSingleton(services => new ApplydReconciler<TEntity>(
                services.GetRequiredService<IApplydClient>(), calls, services.GetRequiredService<ILogger<ApplydReconciler<TEntity>>>()))
            .AddHostedService<TriggerService<TEntity>>();
        return builder.AddFinalizer<ApplydFinalizer<TEntity>, TEntity>(calls.Finalizer);
    }

    // A kind can have several classes, such as one for each version.
    private static void ClaimTakeOver(IServiceCollection services, TakeOverClaim claim)
    {
        if (services.Any(service => service.ServiceType == typeof(TakeOverClaim) && claim.Equals(service.ImplementationInstance)))
        {
            throw new InvalidOperationException($"Two controllers of {claim.Kind} have TakeOver, and would prune each other's objects as leftovers.");
        }

        services.AddSingleton(claim);
    }

    private sealed record TakeOverClaim(string Kind);
}
