namespace Applyd.Tests;

/// <summary>What a user does with a Site.</summary>
internal static class Sites
{
    /// <summary>Creates the Site, or changes its version.</summary>
    public static async Task<JsonObject> ApplySiteAsync(this Scene scene, string version = "1", string name = "shop")
    {
        var site = scene.Object("example.com/v1", "Site", name, $$$"""{"spec": {"image": "shop", "version": "{{{version}}}"}}""");
        await scene.Cluster.Client.ApplyAsync([Scene.Read("site/crd.yaml"), site], new() { FieldManager = "user" });
        return await scene.LiveAsync(site);
    }

    /// <summary>Gives the Site once its Ready condition is for its present spec, and has this reason.</summary>
    public static async Task<JsonObject> ReachesAsync(this Scene scene, string reason, string name = "shop")
    {
        JsonObject site = [];
        await Eventually(async () =>
        {
            site = await scene.LiveAsync(scene.Object("example.com/v1", "Site", name));
            return Ready(site) is { } ready
                && (string?)ready["reason"] == reason
                && JsonNode.DeepEquals(ready["observedGeneration"], site["metadata"]!["generation"]);
        });
        return site;
    }

    public static JsonNode? Ready(JsonObject site) =>
        site["status"]?["conditions"]?.AsArray().SingleOrDefault(condition => (string?)condition!["type"] == "Ready");

    public static Task DeleteSiteAsync(this Scene scene, bool orphan = false) =>
        scene.Cluster.Client.DeleteAsync([scene.Object("example.com/v1", "Site", "shop")], new() { OrphanDependents = orphan });
}
