using Applyd.Testing;
using k8s;
using KubeOps.KubernetesClient;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Options;

namespace Applyd.KubeOps.Testing;

/// <summary>Puts an operator's services on a fake.</summary>
public static class FakeClusterServices
{
    /// <summary>
    /// Points applyd's client and KubeOps' at this cluster, whatever the operator has registered for them, and whichever other
    /// clusters run beside it. Call it after the operator's own registrations.
    /// </summary>
    public static IServiceCollection UseFakeCluster(this IServiceCollection services, FakeCluster cluster) => services
        .AddSingleton(_ => KubernetesClientConfiguration.BuildConfigFromConfigFile(cluster.Kubeconfig))
        .AddSingleton<IKubernetes>(provider => new Kubernetes(provider.GetRequiredService<KubernetesClientConfiguration>()))
        .AddSingleton<IKubernetesClient, KubernetesClient>()
        .PostConfigure<ApplydOptions>(options => (options.Endpoint, options.Spawn) = (cluster.Endpoint, null))
        .AddSingleton<IApplydClient>(provider => new ApplydClient(provider.GetRequiredService<IOptions<ApplydOptions>>().Value));
}
