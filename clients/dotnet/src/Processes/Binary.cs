using System.Runtime.InteropServices;

namespace Applyd.Processes;

/// <summary>Finds the applyd program.</summary>
internal static class Binary
{
    public const string Cure = "Reference the package Applyd.Binary, put applyd on the PATH, or set APPLYD_BIN to its path.";

    private static readonly string Name = OperatingSystem.IsWindows() ? "applyd.exe" : "applyd";

    // Windows on Arm runs the x64 build, and the Linux ones are static, so they serve musl too.
    private static string Platform => OperatingSystem.IsWindows()
        ? "win-x64"
        : $"{(OperatingSystem.IsMacOS() ? "osx" : "linux")}-{RuntimeInformation.ProcessArchitecture.ToString().ToLowerInvariant()}";

    /// <summary>APPLYD_BIN, or else the packaged one, or else the one on the PATH.</summary>
    /// <exception cref="StartException">There is none.</exception>
    public static string Find()
    {
        if (Environment.GetEnvironmentVariable("APPLYD_BIN") is { Length: > 0 } named)
        {
            return named;
        }

        // A portable build keeps every platform's, and a build for one platform puts its own beside the program.
        if ((In(Path.Combine(AppContext.BaseDirectory, "runtimes", Platform, "native")) ?? In(AppContext.BaseDirectory)) is { } packaged)
        {
            return Executable.Ensure(packaged);
        }

        // Process.Start would search too, but first beside the program and in the working folder.
        var folders = (Environment.GetEnvironmentVariable("PATH") ?? "").Split(Path.PathSeparator).Where(Path.IsPathFullyQualified);
        return folders.Select(In).OfType<string>().FirstOrDefault(Executable.CanRun)
            ?? throw new StartException($"Cannot find applyd. {Cure}", retryable: false);
    }

    private static string? In(string folder)
    {
        var path = Path.Combine(folder, Name);

        // The launcher of a .NET program of the same name has this file beside it, unless all is in one.
        var isLauncher = File.Exists(Path.Combine(folder, "applyd.runtimeconfig.json")) || path == Environment.ProcessPath;

        // File.Exists ignores case wherever the file system does. Only a listing tells "applyd" from "Applyd".
        var exactly = new EnumerationOptions { MatchCasing = MatchCasing.CaseSensitive, AttributesToSkip = 0 };
        return File.Exists(path) && !isLauncher && Directory.EnumerateFiles(folder, Name, exactly).Any() ? path : null;
    }
}
