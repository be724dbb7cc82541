using k8s.Models;
using KubeOps.Abstractions.Entities;

[KubernetesEntity(Group = "example.com", ApiVersion = "v1", Kind = "Site")]
internal sealed class Site : CustomKubernetesEntity<SiteSpec, SiteStatus>;

internal sealed class SiteSpec
{
    public string Image { get; set; } = "";
    public string Version { get; set; } = "";
    public int Replicas { get; set; } = 2;
    public Dictionary<string, string>? Settings { get; set; }
    public string Storage { get; set; } = "1Gi";
    public string? Host { get; set; }
}

internal sealed class SiteStatus
{
    public string? Url { get; set; }
    public List<V1Condition>? Conditions { get; set; }
}
