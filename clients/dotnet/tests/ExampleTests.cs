using System.Text.Json;
using DatabaseOperator;

namespace Applyd.Tests;

/// <summary>Unit tests of the example operator, on the fake.</summary>
internal sealed class ExampleTests(Scene scene)
{
    private JsonObject Secret => scene.Object("v1", "Secret", "orders");

    private JsonObject Claim => scene.Object("v1", "PersistentVolumeClaim", "orders");

    public async Task a_database_is_ready_once_its_parts_are()
    {
        var database = await scene.CreateDatabaseAsync();

        var starting = await ReconcileAsync(database);

        Equal("5 Created; not ready", starting.ToString());
        That(starting.RetryAfter > TimeSpan.Zero);
        Equal("False Progressing", await ReadyConditionAsync(database));

        var volume = await scene.Cluster.BindClaimAsync(Claim);
        await scene.Cluster.MarkReadyAsync(scene.Object("apps/v1", "StatefulSet", "orders"));

        Equal("5 Unchanged; ready", (await ReconcileAsync(database)).ToString());
        Equal("True Ready", await ReadyConditionAsync(database));
        Equal(volume, (string?)(await scene.LiveAsync(Claim))["spec"]!["volumeName"]);
    }

    public async Task the_password_is_generated_once()
    {
        var database = await scene.CreateDatabaseAsync();
        await ReconcileAsync(database);
        var first = (await scene.LiveAsync(Secret))["data"]!["password"]!.ToJsonString();

        await ReconcileAsync(database);

        Json(first, (await scene.LiveAsync(Secret))["data"]!["password"]);
    }

    public async Task the_ingress_goes_with_the_host()
    {
        var exposed = await ReconcileAsync(await scene.CreateDatabaseAsync("""{"size": "1Gi", "version": "17", "host": "db.example.com"}"""));

        var hidden = await ReconcileAsync(await scene.CreateDatabaseAsync());

        Equal(ResultAction.Created, exposed.Result("Ingress", "orders").Action);
        Equal(ResultAction.Deleted, hidden.Result("Ingress", "orders").Action);
    }

    public async Task the_claim_alone_has_no_owner()
    {
        await ReconcileAsync(await scene.CreateDatabaseAsync());

        Equal(null, (await scene.LiveAsync(Claim))["metadata"]!["ownerReferences"]);
        Equal("Database", (string?)(await scene.LiveAsync(Secret))["metadata"]!["ownerReferences"]![0]!["kind"]);
    }

    public async Task a_failure_reaches_the_status()
    {
        var database = await scene.CreateDatabaseAsync("""{"size": "plenty", "version": "17"}""");

        await ReconcileAsync(database);

        Equal("False Invalid", await ReadyConditionAsync(database));
    }

    private Task<Outcome> ReconcileAsync(JsonObject database) =>
        new Reconciler(scene.Cluster.Client).ReconcileAsync(database.Deserialize<Database>(Database.Json)!);

    private async Task<string> ReadyConditionAsync(JsonObject database)
    {
        var condition = (await scene.LiveAsync(database))["status"]!["conditions"]![0]!;
        return $"{condition["status"]} {condition["reason"]}";
    }
}
