using System.Runtime.CompilerServices;

namespace Applyd.Tests;

internal static class Check
{
    public static void That(bool holds, [CallerArgumentExpression(nameof(holds))] string claim = "")
    {
        if (!holds)
        {
            throw new InvalidOperationException($"Expected {claim}");
        }
    }

    public static void Equal<T>(T expected, T actual) => That(Equals(expected, actual), $"<{expected}>, but got <{actual}>");

    public static void Sequence<T>(T[] expected, IEnumerable<T> actual) => Equal(string.Join(", ", expected), string.Join(", ", actual));

    public static void Contains(string part, string text) => That(text.Contains(part), $"<{part}> in <{text}>");

    public static void SameJson(string expected, JsonNode? actual) =>
        That(JsonNode.DeepEquals(JsonNode.Parse(expected), actual), $"{expected}, but got {actual?.ToJsonString()}");

    /// <summary>Fails by the runner's patience.</summary>
    public static Task Eventually(Func<bool> holds) => Eventually(() => Task.FromResult(holds()));

    /// <summary>Fails by the runner's patience.</summary>
    public static async Task Eventually(Func<Task<bool>> holds)
    {
        while (!await holds())
        {
            await Task.Delay(20);
        }
    }

    public static async Task<T> Throws<T>(Func<Task> action)
        where T : Exception
    {
        try
        {
            await action();
        }
        catch (T expected)
        {
            return expected;
        }

        throw new InvalidOperationException($"Expected a {typeof(T).Name}");
    }

    public static async Task<ApplydException> Fails(ErrorKind kind, Func<Task> action)
    {
        var failure = await Throws<ApplydException>(action);
        That(failure.Kind == kind, $"{kind}, but got {failure.Error}");
        return failure;
    }

    public static async Task<Outcome> Gives(ResultAction action, Task<Outcome> call)
    {
        var outcome = await call;
        Sequence([action], outcome.Results.Select(result => result.Action));
        return outcome;
    }
}
