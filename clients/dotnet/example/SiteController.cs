using Applyd.KubeOps;

internal sealed class SiteController(ApplydReconciler<Site> reconciler) : ApplydController<Site>(reconciler)
{
    protected override Task<Desired> DesiredAsync(Site site, CancellationToken cancellationToken)
    {
        var parts = new Parts(site);
        return Task.FromResult(new Desired(parts.All) { Status = new SiteStatus { Url = parts.Url } });
    }
}
