using System.Diagnostics;
using System.Runtime.Versioning;

namespace Applyd.Tests;

/// <summary>A folder of scripts that stand in for applyd. Each notes its start, and most then become the real one.</summary>
[UnsupportedOSPlatform("windows")]
internal sealed class Stage(Scene scene) : IDisposable
{
    private readonly DirectoryInfo _folder = Directory.CreateTempSubdirectory("applyd-");
    private readonly string? _usualBinary = Environment.GetEnvironmentVariable("APPLYD_BIN");

    /// <summary>The command that runs the real applyd.</summary>
    public string Real
    {
        get
        {
            using var process = Process.GetProcessById(scene.Cluster.ProcessId);
            return $"'{process.MainModule!.FileName}' \"$@\"";
        }
    }

    /// <summary>The process of every start so far.</summary>
    public int[] Started => File.Exists(PathOf("started")) ? [.. File.ReadLines(PathOf("started")).Select(int.Parse)] : [];

    public string PathOf(string name) => Path.Combine(_folder.FullName, name);

    public string Script(string name, string? body = null, string mode = "755")
    {
        var path = PathOf(name);
        Directory.CreateDirectory(Path.GetDirectoryName(path)!);
        File.WriteAllText(path, $"#!/bin/sh\necho $$ >> '{PathOf("started")}'\nexport TMPDIR='{_folder.FullName}'\n{body ?? $"exec {Real}"}\n");
        File.SetUnixFileMode(path, (UnixFileMode)Convert.ToInt32(mode, 8));
        return path;
    }

    /// <summary>A client whose child is this script, on the scene's cluster unless the options name another.</summary>
    public ApplydClient Spawn(string? body = null, SpawnOptions? options = null)
    {
        Environment.SetEnvironmentVariable("APPLYD_BIN", Script("stand-in", body));
        options ??= new() { Kubeconfig = scene.Cluster.Kubeconfig, Args = ["--log-level=error"] };
        return new(new() { FieldManager = "test", Spawn = options });
    }

    /// <summary>Starts a copy of this program in the folder "app", as a <see cref="Parent"/>.</summary>
    public Process StartParent(string? binary = null)
    {
        Directory.CreateDirectory(PathOf("app"));
        foreach (var file in Directory.EnumerateFiles(AppContext.BaseDirectory).Where(file => Path.GetExtension(file) is ".dll" or ".json"))
        {
            File.Copy(file, PathOf($"app/{Path.GetFileName(file)}"), overwrite: true);
        }

        var dotnet = Path.GetFullPath("../../../dotnet", System.Runtime.InteropServices.RuntimeEnvironment.GetRuntimeDirectory());
        return Process.Start(new ProcessStartInfo(dotnet, [PathOf("app/Applyd.Tests.dll"), Parent.Flag, scene.Cluster.Kubeconfig])
        {
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
            Environment = { ["APPLYD_BIN"] = binary, ["PATH"] = PathOf("path"), ["TMPDIR"] = _folder.FullName },
        })!;
    }

    public static bool IsRunning(int id)
    {
        try
        {
            // An orphan stays a zombie where nothing reaps it.
            using var process = Process.GetProcessById(id);
            return !process.HasExited && !(OperatingSystem.IsLinux() && File.ReadAllText($"/proc/{id}/stat").Contains(") Z "));
        }
        catch (Exception gone) when (gone is ArgumentException or IOException)
        {
            return false;
        }
    }

    public static void Kill(int id)
    {
        using var process = Process.GetProcessById(id);
        process.Kill();
    }

    public void Dispose()
    {
        Environment.SetEnvironmentVariable("APPLYD_BIN", _usualBinary);
        _folder.Delete(recursive: true);
    }
}
