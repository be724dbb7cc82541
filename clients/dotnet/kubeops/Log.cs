using Applyd.V1;
using Microsoft.Extensions.Logging;

namespace Applyd.KubeOps;

/// <summary>The adapter's log messages. applyd masks secret values in all that they quote of it.</summary>
internal static partial class Log
{
    /// <summary>Logs what a call did, or in a dry run would do.</summary>
    public static void Report(this ILogger logger, string? @namespace, string name, Outcome outcome, bool dryRun)
    {
        foreach (var result in outcome.Results.Where(result => result.Action is not (ResultAction.Unchanged or ResultAction.Waiting)))
        {
            logger.Result(@namespace, name, result.Object.Kind, result.Object.Name, dryRun ? "would be" : "was", result.Action);
        }

        foreach (var diff in outcome.Diffs.Where(_ => dryRun))
        {
            logger.WouldChange(@namespace, name, diff.Unified);
        }

        foreach (var warning in outcome.Results.SelectMany(result => result.Warnings).Concat(outcome.Summary?.Warnings ?? []))
        {
            logger.Warned(@namespace, name, warning);
        }

        if (outcome.Error is { } error)
        {
            logger.Failed(@namespace, name, error.Kind, error.Message);
        }
    }

    /// <summary>An exception's message may hold a secret, so only the level Debug shows it.</summary>
    public static void Threw(this ILogger logger, Exception exception, string? @namespace, string name)
    {
        logger.ThrewAt(@namespace, name, exception.GetType().Name, exception.StackTrace);
        logger.ThrewInFull(exception, @namespace, name);
    }

    [LoggerMessage(1, LogLevel.Debug, "{Namespace}/{Name}: triggered as {Cause} by {Kind} {Member}")]
    public static partial void Triggered(this ILogger logger, string @namespace, string name, TriggerCause cause, string? kind, string? member);

    [LoggerMessage(2, LogLevel.Warning, "Drift may be repaired late: {Troubles}")]
    public static partial void WatchTroubled(this ILogger logger, string troubles);

    [LoggerMessage(3, LogLevel.Error, "{Namespace}/{Name}: the controller threw {Type}, whose message the level Debug shows\n{Stack}")]
    private static partial void ThrewAt(this ILogger logger, string? @namespace, string name, string type, string? stack);

    [LoggerMessage(4, LogLevel.Information, "{Namespace}/{Name}: {Kind} {Member} {Verb} {Action}")]
    private static partial void Result(this ILogger logger, string? @namespace, string name, string kind, string member, string verb, ResultAction action);

    [LoggerMessage(5, LogLevel.Information, "{Namespace}/{Name}: would change\n{Diff}")]
    private static partial void WouldChange(this ILogger logger, string? @namespace, string name, string diff);

    [LoggerMessage(6, LogLevel.Warning, "{Namespace}/{Name}: {Warning}")]
    private static partial void Warned(this ILogger logger, string? @namespace, string name, string warning);

    [LoggerMessage(7, LogLevel.Error, "{Namespace}/{Name}: {Kind}: {Reason}")]
    private static partial void Failed(this ILogger logger, string? @namespace, string name, ErrorKind kind, string reason);

    [LoggerMessage(8, LogLevel.Debug, "{Namespace}/{Name}: the controller threw")]
    private static partial void ThrewInFull(this ILogger logger, Exception exception, string? @namespace, string name);
}
