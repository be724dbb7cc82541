// Reconciles each Database on its input once: kubectl get databases -A -o json | dotnet run

using System.Text.Json;
using Applyd;
using DatabaseOperator;

DatabaseList? databases;
try
{
    databases = await JsonSerializer.DeserializeAsync<DatabaseList>(Console.OpenStandardInput(), Database.Json);
}
catch (JsonException)
{
    databases = null;
}

if (databases?.Items is null)
{
    Console.Error.WriteLine("The input must be the output of: kubectl get databases -A -o json");
    return 2;
}

using var applyd = new ApplydClient(new() { FieldManager = "db-operator" });
var reconciler = new Reconciler(applyd);
var failed = false;
foreach (var database in databases.Items.Where(database => database.Metadata.DeletionTimestamp is null))
{
    Outcome outcome;
    try
    {
        outcome = await reconciler.ReconcileAsync(database);
    }
    catch (ApplydException failure)
    {
        outcome = failure.Outcome;
    }

    failed |= outcome.Error is not null;
    Console.WriteLine($"{database.Metadata.Namespace}/{database.Metadata.Name}: {outcome.Error?.Message ?? outcome.ToString()}");
}

return failed ? 1 : 0;
