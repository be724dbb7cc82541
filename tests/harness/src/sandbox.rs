//! A temporary folder and the processes that run in it, none of which outlive this program.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::waiting::poll;

/// Cleans up once its standard input closes. The kernel closes that however this program ends, so it
/// works where a destructor does not: after SIGKILL, and for a value in a static.
const GUARD: &str =
    r#"read -r _; kill -KILL $(ls "$1/pids"); rm -rf "$1" || { sleep 1; rm -rf "$1"; }"#;

/// A temporary folder. When it goes, so do the processes that were started in it.
pub struct Sandbox {
    dir: PathBuf,
    guard: Child,
}

impl Sandbox {
    /// Makes an empty one.
    pub fn new() -> Result<Self> {
        let dir = tempfile::Builder::new().prefix("applyd-").tempdir()?;
        fs::create_dir(dir.path().join("pids"))?;
        let guard = Command::new("sh")
            .args(["-c", GUARD, "guard"])
            .arg(dir.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // In a group of its own, it survives the Ctrl-C that ends the tests.
            .process_group(0)
            .spawn()
            .context("cannot start sh")?;
        Ok(Self {
            dir: dir.keep(),
            guard,
        })
    }

    /// The path of a file in the folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    /// Writes a file in the folder, and returns its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path(name);
        fs::write(&path, content).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// A command that is at home in the folder and inherits only `PATH`, so that it cannot find the
    /// user's kubeconfig, proxy or telemetry settings.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.dir)
            .env_clear()
            .env("HOME", &self.dir);
        command.env("PATH", env::var_os("PATH").unwrap_or_default());
        command
    }

    /// Starts a process whose output goes to the files `NAME.out` and `NAME.log`.
    pub fn spawn(&self, name: &str, command: &mut Command) -> Result<Process> {
        let (stdout, stderr) = (
            self.path(&format!("{name}.out")),
            self.path(&format!("{name}.log")),
        );
        command
            .stdin(Stdio::piped())
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?);
        let child = command
            .spawn()
            .with_context(|| format!("cannot start {name}"))?;
        let pid_file = self.write(&format!("pids/{}", child.id()), name)?;
        Ok(Process {
            name: name.to_owned(),
            child,
            pid_file,
            stdout,
            stderr,
        })
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // Waiting closes the guard's standard input first.
        let _ = self.guard.wait();
    }
}

/// A process in a [`Sandbox`]. Dropping it kills it.
pub struct Process {
    name: String,
    child: Child,
    pid_file: PathBuf,
    stdout: PathBuf,
    stderr: PathBuf,
}

impl Process {
    /// Its process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Its standard output so far.
    pub fn stdout(&self) -> String {
        read(&self.stdout)
    }

    /// Its standard error so far.
    pub fn stderr(&self) -> String {
        read(&self.stderr)
    }

    /// Sends it a signal, such as "TERM".
    pub fn signal(&self, signal: &str) -> Result<()> {
        let kill = [
            "-c",
            r#"kill -s "$1" "$2""#,
            "kill",
            signal,
            &self.id().to_string(),
        ];
        ensure!(
            Command::new("sh").args(kill).status()?.success(),
            "cannot signal {}",
            self.name
        );
        Ok(())
    }

    /// Closes its standard input.
    pub fn close_stdin(&mut self) {
        self.child.stdin = None;
    }

    /// Waits for it to exit by itself.
    pub fn wait(&mut self) -> Result<ExitStatus> {
        poll(&format!("{} exits", self.name.clone()), || {
            self.exit_status()
        })
    }

    /// Kills it, and waits until it is gone.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = fs::remove_file(&self.pid_file);
        let _ = self.child.wait();
    }

    /// Fails with the end of its log if it has exited.
    pub(crate) fn check_running(&mut self) -> Result<()> {
        match self.exit_status()? {
            Some(status) => bail!("{} ended with {status}:\n{}", self.name, self.log_tail()),
            None => Ok(()),
        }
    }

    pub(crate) fn log_tail(&self) -> String {
        let log = self.stderr();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(20)..].join("\n")
    }

    fn exit_status(&mut self) -> Result<Option<ExitStatus>> {
        let status = self.child.try_wait()?;
        if status.is_some() {
            // The id may now be reused, so the guard must forget it.
            let _ = fs::remove_file(&self.pid_file);
        }
        Ok(status)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

fn read(file: &Path) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned()
}
