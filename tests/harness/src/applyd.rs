//! An `applyd serve` process, and gRPC clients for it.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use anyhow::{Context, Result};
use applyd_api::fake::v1::fake_service_client::FakeServiceClient;
use applyd_api::v1::apply_service_client::ApplyServiceClient;
use applyd_api::v1::{
    ExtractRequest, ExtractResponse, GetInfoRequest, GetInfoResponse, PatchRequest, PatchResponse,
};
use serde_json::Value;
use tonic::transport::{Channel, Endpoint};

use crate::outcome::Failure;
use crate::sandbox::{Process, Sandbox};
use crate::waiting::{block_on, poll};

/// The command line of an `applyd serve` that has not started yet.
pub struct Serve {
    command: Command,
    sandbox: Sandbox,
}

impl Serve {
    /// With no cluster chosen and no flags.
    pub fn new(binary: impl AsRef<Path>) -> Result<Self> {
        let sandbox = Sandbox::new()?;
        let mut command = sandbox.command(binary.as_ref());
        command.arg("serve");
        Ok(Self { command, sandbox })
    }

    /// On the embedded fake, whose Kubernetes API is served too.
    pub fn fake(self) -> Self {
        let kubeconfig = self.sandbox.path("fake.kubeconfig");
        self.args(["--fake", "--fake-kubeconfig"])
            .args([kubeconfig])
    }

    /// On the cluster of a kubeconfig.
    pub fn kubeconfig(self, file: &Path) -> Self {
        self.args(["--kubeconfig"]).args([file])
    }

    /// Adds flags.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Starts it, on a free port unless it was told where to listen, and waits until it does.
    pub fn start(mut self) -> Result<Applyd> {
        let has_flag = self
            .command
            .get_args()
            .any(|arg| arg.to_string_lossy().starts_with("--listen"));
        if !has_flag
            && self
                .command
                .get_envs()
                .all(|(name, _)| name != "APPLYD_LISTEN")
        {
            self.command.args(["--listen", "127.0.0.1:0"]);
        }
        let mut process = self.sandbox.spawn("applyd", &mut self.command)?;
        let line = poll("applyd listens", || {
            process.check_running()?;
            Ok(process
                .stdout()
                .split_once('\n')
                .map(|(line, _)| line.to_owned()))
        })?;
        let announcement: Value =
            serde_json::from_str(&line).with_context(|| format!("applyd printed {line}"))?;
        let endpoint = announcement["endpoints"][0]
            .as_str()
            .context("applyd has no endpoint")?
            .to_owned();
        let uri = if endpoint.starts_with("unix:") {
            endpoint.clone()
        } else {
            format!("http://{endpoint}")
        };
        let channel = block_on(Endpoint::from_shared(uri)?.connect())?;
        Ok(Applyd {
            announcement,
            endpoint,
            channel,
            process,
            sandbox: self.sandbox,
        })
    }
}

/// A running `applyd serve`. Dropping it kills it.
pub struct Applyd {
    /// The line that it printed once it listened.
    pub announcement: Value,
    /// Its first endpoint, as `--endpoint` takes it.
    pub endpoint: String,
    /// A connection to that endpoint.
    pub channel: Channel,
    /// For its log, signals and exit status.
    pub process: Process,
    /// Its home and working folder.
    pub sandbox: Sandbox,
}

impl Applyd {
    /// The kubeconfig of its fake.
    pub fn fake_kubeconfig(&self) -> Result<PathBuf> {
        Ok(self.announcement["kubeconfig"]
            .as_str()
            .context("applyd serves no fake")?
            .into())
    }

    /// The generated client, with its default limits.
    pub fn client(&self) -> ApplyServiceClient<Channel> {
        ApplyServiceClient::new(self.channel.clone())
    }

    /// The generated client of the service that steers the fake.
    pub fn fake_client(&self) -> FakeServiceClient<Channel> {
        FakeServiceClient::new(self.channel.clone())
    }

    /// The status code and body of a page on its health port.
    pub fn health_page(&self, path: &str) -> Result<(u16, String)> {
        let address = self.announcement["healthEndpoint"]
            .as_str()
            .context("applyd has no health port")?;
        let mut stream = TcpStream::connect(address)?;
        stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes())?;
        let reply = io::read_to_string(stream)?;
        let (head, body) = reply
            .split_once("\r\n\r\n")
            .context("the reply is cut short")?;
        Ok((
            head.split(' ')
                .nth(1)
                .context("the reply has no status")?
                .parse()?,
            body.to_owned(),
        ))
    }

    /// Calls Patch.
    pub fn patch(&self, request: PatchRequest) -> Result<PatchResponse, Failure> {
        unary(block_on(self.client().patch(request)))
    }

    /// Calls Extract.
    pub fn extract(&self, request: ExtractRequest) -> Result<ExtractResponse, Failure> {
        unary(block_on(self.client().extract(request)))
    }

    /// Calls GetInfo.
    pub fn info(&self) -> Result<GetInfoResponse, Failure> {
        unary(block_on(self.client().get_info(GetInfoRequest {})))
    }
}

impl Drop for Applyd {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("the end of applyd's log:\n{}", self.process.log_tail());
        }
    }
}

fn unary<T>(reply: tonic::Result<tonic::Response<T>>) -> Result<T, Failure> {
    reply
        .map(tonic::Response::into_inner)
        .map_err(Failure::from)
}
