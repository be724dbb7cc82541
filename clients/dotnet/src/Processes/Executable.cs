using System.Runtime.InteropServices;
using System.Text;

namespace Applyd.Processes;

/// <summary>Makes the packaged program runnable. NuGet unpacks it with a mode that lets at most its owner run it.</summary>
internal static class Executable
{
    private const int MayExecute = 1;

    private static readonly object Gate = new();
    private static string? _copy;

    // The mode alone does not tell: owners, groups and a mount with noexec count too.
    public static bool CanRun(string path) => OperatingSystem.IsWindows() || Access(Encoding.UTF8.GetBytes($"{path}\0"), MayExecute) == 0;

    /// <summary>The file itself if this user can run it, or else a private copy that lasts until this process exits.</summary>
    /// <exception cref="StartException">No copy can be made.</exception>
    public static string Ensure(string path)
    {
        if (CanRun(path))
        {
            return path;
        }

        lock (Gate)
        {
            try
            {
                return _copy ??= Copy(path);
            }
            catch (Exception error) when (error is IOException or UnauthorizedAccessException)
            {
                var message = $"Cannot run or copy \"{path}\": {error.Message} Make it executable, or set TMPDIR to a writable folder.";
                throw new StartException(message, retryable: false, error);
            }
        }
    }

    private static string Copy(string path)
    {
        // Its mode is 0700, so nobody else can swap the file.
        var folder = Directory.CreateTempSubdirectory("applyd-");
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Remove(folder);
        var copy = Path.Combine(folder.FullName, Path.GetFileName(path));
        File.Copy(path, copy);
        if (!OperatingSystem.IsWindows())
        {
            File.SetUnixFileMode(copy, UnixFileMode.UserRead | UnixFileMode.UserExecute);
        }

        return CanRun(copy)
            ? copy
            : throw new StartException($"Can run neither \"{path}\" nor a copy. Make it executable, or set TMPDIR to a folder without noexec.", retryable: false);
    }

    private static void Remove(DirectoryInfo folder)
    {
        try
        {
            folder.Delete(recursive: true);
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            // A leftover is no reason to spoil the program's exit.
        }
    }

    [DllImport("libc", EntryPoint = "access")]
    private static extern int Access(byte[] path, int mode);
}
