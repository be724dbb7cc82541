//! The ways to apply objects. Each times only its own work, not the making of its input.

use std::{
    io::{BufRead, BufReader, Lines, Write},
    path::{Path, PathBuf},
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use applyd_api::v1::{
    ApplyRequest, Manifest, ObjectRef, ObjectResult, Summary, apply_response::Event,
};
use applyd_harness::{Applyd, Sandbox, block_on, program, reference};
use futures::{StreamExt, TryStreamExt, stream};
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};

pub const MANAGER: &str = "bench";
/// applyd's default.
const CONCURRENCY: usize = 16;

pub trait Peer {
    fn apply(&mut self, objects: &[Value]) -> Result<Duration>;
}

/// Runs a client as a task beside its connection's, so that waking the main thread is not timed.
fn run<T: Send + 'static>(client: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
    block_on(async { tokio::spawn(client).await? })
}

pub fn request(contents: impl IntoIterator<Item = String>) -> ApplyRequest {
    let manifests = contents
        .into_iter()
        .map(|content| Manifest {
            content,
            ..Manifest::default()
        })
        .collect();
    ApplyRequest {
        manifests,
        field_manager: MANAGER.to_owned(),
        ..ApplyRequest::default()
    }
}

/// Reads the whole stream, which fails if any object does.
fn events(applyd: &Applyd, request: ApplyRequest) -> Result<(Duration, Vec<Event>)> {
    let mut client = applyd.client();
    run(async move {
        let start = Instant::now();
        let mut responses = client.apply(request).await?.into_inner();
        let mut events = Vec::new();
        while let Some(response) = responses.message().await? {
            events.extend(response.event);
        }
        Ok((start.elapsed(), events))
    })
}

pub fn call(applyd: &Applyd, request: ApplyRequest) -> Result<(Duration, Vec<ObjectResult>)> {
    let (time, events) = events(applyd, request)?;
    let results = events.into_iter().filter_map(|event| match event {
        Event::Result(result) => Some(result),
        _ => None,
    });
    Ok((time, results.collect()))
}

pub fn summarize(applyd: &Applyd, request: ApplyRequest) -> Result<(Duration, Summary)> {
    let (time, mut events) = events(applyd, request)?;
    match events.pop() {
        Some(Event::Summary(summary)) => Ok((time, summary)),
        last => bail!("the call ended with {last:?}"),
    }
}

impl Peer for Applyd {
    fn apply(&mut self, objects: &[Value]) -> Result<Duration> {
        Ok(call(self, request(objects.iter().map(Value::to_string)))?.0)
    }
}

pub fn connect(kubeconfig: &Path) -> Result<kube::Client> {
    block_on(async {
        let (file, options) = (
            Kubeconfig::read_from(kubeconfig)?,
            KubeConfigOptions::default(),
        );
        let mut config = kube::Config::from_custom_kubeconfig(file, &options).await?;
        config.proxy_url = None;
        Ok(config.try_into()?)
    })
}

/// Server-side apply PATCHes, on kept-alive connections. Replies are read, not parsed.
pub struct Direct(kube::Client);

impl Direct {
    pub fn connect(kubeconfig: &Path) -> Result<Self> {
        Ok(Self(connect(kubeconfig)?))
    }

    pub fn get(&self, object: &Value) -> Result<Duration> {
        let request = http::Request::get(path(object)).body(Vec::new())?;
        let client = self.0.clone();
        run(async move {
            let start = Instant::now();
            client.request_text(request).await?;
            Ok(start.elapsed())
        })
    }
}

fn path(object: &Value) -> String {
    let ObjectRef {
        api_version,
        kind,
        namespace,
        name,
        ..
    } = reference(object);
    let root = if api_version == "v1" { "api" } else { "apis" };
    let ending = if kind.ends_with('s') { "es" } else { "s" };
    let resource = kind.to_lowercase() + ending;
    format!("/{root}/{api_version}/namespaces/{namespace}/{resource}/{name}")
}

impl Peer for Direct {
    fn apply(&mut self, objects: &[Value]) -> Result<Duration> {
        let patch = |object: &Value| {
            http::Request::patch(format!("{}?fieldManager={MANAGER}", path(object)))
                .header("content-type", "application/apply-patch+yaml")
                .body(object.to_string().into_bytes())
        };
        let patches = objects.iter().map(patch).collect::<Result<Vec<_>, _>>()?;
        let client = self.0.clone();
        run(async move {
            let start = Instant::now();
            let replies = stream::iter(patches).map(|patch| client.request_text(patch));
            replies
                .buffer_unordered(CONCURRENCY)
                .try_for_each(|_| async { Ok(()) })
                .await?;
            Ok(start.elapsed())
        })
    }
}

pub struct Kubectl {
    sandbox: Sandbox,
    kubeconfig: PathBuf,
}

impl Kubectl {
    pub fn new(kubeconfig: &Path) -> Result<Self> {
        Ok(Self {
            sandbox: Sandbox::new()?,
            kubeconfig: kubeconfig.to_owned(),
        })
    }

    pub fn diff(&self, objects: &[Value]) -> Result<Duration> {
        self.run(
            &["diff", &format!("--concurrency={CONCURRENCY}")],
            objects,
            1,
        )
    }

    fn run(&self, verb: &[&str], objects: &[Value], exit_code: i32) -> Result<Duration> {
        let mut command = self.sandbox.command(program("kubectl")?);
        command
            .args(verb)
            .args(["--server-side", "--field-manager", MANAGER, "--kubeconfig"])
            .arg(&self.kubeconfig);
        command
            .arg("-f")
            .arg(list_file(&self.sandbox, objects)?)
            .env("PATH", std::env::var("PATH")?);
        let start = Instant::now();
        let output = command.output()?;
        ensure!(
            output.status.code() == Some(exit_code),
            "kubectl: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(start.elapsed())
    }
}

impl Peer for Kubectl {
    fn apply(&mut self, objects: &[Value]) -> Result<Duration> {
        self.run(&["apply"], objects, 0)
    }
}

/// The program in `flux/`, which stays running and times itself. It ends when its input closes.
pub struct Flux {
    sandbox: Sandbox,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    _process: Child,
}

impl Flux {
    pub fn start(program: &Path, kubeconfig: &Path) -> Result<Self> {
        let mut command = Command::new(program);
        command
            .arg("-cluster")
            .arg(kubeconfig)
            .arg(format!("-concurrency={CONCURRENCY}"));
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (input, output) = process
            .stdin
            .take()
            .zip(process.stdout.take())
            .context("no pipes")?;
        Ok(Self {
            sandbox: Sandbox::new()?,
            input,
            output: BufReader::new(output).lines(),
            _process: process,
        })
    }
}

impl Peer for Flux {
    fn apply(&mut self, objects: &[Value]) -> Result<Duration> {
        writeln!(
            self.input,
            "{}",
            list_file(&self.sandbox, objects)?.display()
        )?;
        let Some(seconds) = self.output.next() else {
            bail!("the Flux peer failed")
        };
        Ok(Duration::from_secs_f64(seconds?.parse()?))
    }
}

fn list_file(sandbox: &Sandbox, objects: &[Value]) -> Result<PathBuf> {
    sandbox.write(
        "objects.json",
        json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string(),
    )
}
