using Microsoft.Extensions.Diagnostics.HealthChecks;

namespace Applyd;

/// <summary>Asks whether the sidecar answers.</summary>
internal sealed class SidecarHealthCheck(IApplydClient client) : IHealthCheck
{
    // A call waits for a sidecar that is starting, and a probe cannot wait for the client's whole timeout.
    private static readonly RequestOptions Brief = new() { Timeout = TimeSpan.FromSeconds(5) };

    public async Task<HealthCheckResult> CheckHealthAsync(HealthCheckContext context, CancellationToken cancellationToken = default)
    {
        try
        {
            var info = await client.InfoAsync(Brief, cancellationToken).ConfigureAwait(false);

            // A degraded check still passes a probe, and restarting the operator would not bring the API server back.
            return info.KubernetesVersion.Length == 0
                ? HealthCheckResult.Degraded($"applyd {info.Version} gets no answer from the API server")
                : HealthCheckResult.Healthy($"applyd {info.Version} on Kubernetes {info.KubernetesVersion}");
        }
        catch (ApplydException failure)
        {
            return new(context.Registration.FailureStatus, failure.Message);
        }
    }
}
