using Applyd;

namespace DatabaseOperator;

internal sealed class Reconciler(IApplydClient applyd)
{
    public async Task<Outcome> ReconcileAsync(Database database, CancellationToken cancellationToken = default)
    {
        var parts = new Parts(database);
        Outcome outcome;
        try
        {
            outcome = await applyd.ApplyAsync(
                [
                    parts.ConfigMap,
                    parts.Service,
                    parts.StatefulSet,
                    parts.IngressOrNull,
                    new Item(parts.Secret) { KeepLive = [".data.password"] },
                    new Item(parts.Claim) { Retain = true },
                ],
                new() { Owner = database, Prune = true },
                cancellationToken);
        }
        catch (ApplydException failure)
        {
            outcome = failure.Outcome;
        }

        await applyd.ApplyStatusAsync(database, outcome.Conditions(), cancellationToken: cancellationToken);
        return outcome;
    }
}
