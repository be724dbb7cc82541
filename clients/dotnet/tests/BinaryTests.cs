using System.Runtime.InteropServices;
using System.Runtime.Versioning;

namespace Applyd.Tests;

/// <summary>Which file a spawn and a fake run.</summary>
[UnsupportedOSPlatform("windows")]
internal sealed class BinaryTests(Scene scene)
{
    private static readonly string Portable =
        $"app/runtimes/{(OperatingSystem.IsMacOS() ? "osx" : "linux")}-{RuntimeInformation.ProcessArchitecture.ToString().ToLowerInvariant()}/native/applyd";

    public async Task the_variable_comes_first_then_the_package_then_the_path()
    {
        using var stage = new Stage(scene);
        var places = new[] { "named", Portable, "app/applyd", "path/applyd" }.Select(name => Telling(stage, name)).ToList();

        foreach (var place in places)
        {
            Sequence([place, place], await RunAsync(stage, place == places[0] ? place : null));
            File.Delete(place);
        }
    }

    public async Task a_program_of_a_like_name_is_not_taken_for_it()
    {
        foreach (var decoys in new[] { ["app/Applyd"], new[] { "app/applyd", "app/applyd.runtimeconfig.json" } })
        {
            using var stage = new Stage(scene);
            Array.ForEach(decoys, name => Telling(stage, name));
            var real = Telling(stage, "path/applyd");

            Sequence([real, real], await RunAsync(stage));
        }
    }

    public async Task a_packaged_file_that_cannot_be_run_is_copied_once_to_a_private_folder_until_exit()
    {
        using var stage = new Stage(scene);
        var packaged = Telling(stage, Portable, "644");
        using var parent = stage.StartParent();
        Equal("started", await parent.StandardOutput.ReadLineAsync());

        var copy = File.ReadLines(stage.PathOf("ran")).Distinct().Single();
        var folder = Path.GetDirectoryName(copy)!;
        Equal(UnixFileMode.UserRead | UnixFileMode.UserWrite | UnixFileMode.UserExecute, File.GetUnixFileMode(folder));
        parent.StandardInput.Close();
        await parent.WaitForExitAsync();

        That(copy != packaged && !Directory.Exists(folder));
    }

    public async Task a_missing_binary_is_final_and_names_the_cure()
    {
        using var stage = new Stage(scene);
        Telling(stage, "path/applyd", "644");

        foreach (var binary in new[] { null, stage.PathOf("absent") })
        {
            using var parent = stage.StartParent(binary);
            var said = await parent.StandardOutput.ReadToEndAsync();

            Contains(binary is null ? "retryable=False Cannot find applyd" : $"retryable=False Cannot run \"{binary}\"", said);
            Contains("Applyd.Binary", said);
        }
    }

    private static string Telling(Stage stage, string name, string mode = "755") =>
        stage.Script(name, $"echo \"$0\" >> '{stage.PathOf("ran")}'; exec {stage.Real}", mode);

    /// <summary>The files that a parent ran, for its spawn and for its fake.</summary>
    private static async Task<string[]> RunAsync(Stage stage, string? binary = null)
    {
        File.Delete(stage.PathOf("ran"));
        using var parent = stage.StartParent(binary);
        parent.StandardInput.Close();
        Equal("started", await parent.StandardOutput.ReadLineAsync());
        await parent.WaitForExitAsync();
        return await File.ReadAllLinesAsync(stage.PathOf("ran"));
    }
}
