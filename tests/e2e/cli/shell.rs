//! Runs the binary in a folder of its own.

use std::fs::{self, File};
use std::process::{Command, Output, Stdio};

use applyd_harness::{Sandbox, Scene};
use serde_json::{Value, json};

pub struct Shell {
    pub sandbox: Sandbox,
    /// Flags that every command gets.
    target: Vec<String>,
}

impl Shell {
    pub fn new(target: &[&str]) -> Self {
        Self {
            sandbox: Sandbox::new().unwrap(),
            target: target.iter().map(|flag| flag.to_string()).collect(),
        }
    }

    /// Its commands go to the scene's applyd, in the scene's namespace.
    pub fn of(scene: &Scene) -> Self {
        Self::new(&["--endpoint", &scene.applyd.endpoint, "-n", &scene.namespace])
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.sandbox.path(name).parent().unwrap()).unwrap();
        self.sandbox.write(name, content).unwrap();
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = self.sandbox.command(crate::APPLYD);
        command
            .args(words.split_whitespace())
            .args(&self.target)
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, words: &str) -> Run {
        self.command(words).output().unwrap().into()
    }

    /// Runs a command with `-f -` and this input.
    pub fn pipe(&self, input: impl ToString, words: &str) -> Run {
        let input = File::open(self.sandbox.write("stdin", input.to_string()).unwrap()).unwrap();
        self.command(&format!("{words} -f -"))
            .stdin(input)
            .output()
            .unwrap()
            .into()
    }
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in {self:#?}");
        self
    }

    /// Standard error is one line, with this in it.
    #[track_caller]
    pub fn complains(self, text: &str) -> Self {
        assert!(
            self.stderr.lines().count() == 1 && self.stderr.contains(text),
            "no {text:?} alone in {self:#?}"
        );
        self
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

pub fn config_map(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}
