//! Running a credential plugin.
//!
//! kube can too. But it runs one twice for each client and for every request in
//! a token's last minute, hands it our standard input, and panics on some tokens.

use std::io::{self, ErrorKind, IsTerminal};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use applyd_manifest::{Limits, read_value};
use jiff::Timestamp;
use kube::config::{ExecConfig, ExecInteractiveMode};
use serde_json::json;
use tokio::{process::Command, time::timeout};

use crate::tls::Identity;

/// What a plugin has printed.
#[derive(Default)]
pub struct Credential {
    pub token: Option<String>,
    pub identity: Option<Identity>,
    pub expires: Option<Timestamp>,
}

/// It is killed at the limit. No error quotes its standard output.
pub async fn run(plugin: &ExecConfig, limit: Duration) -> anyhow::Result<Credential> {
    let program = plugin.command.as_deref().unwrap_or_default();
    let child = command(program, plugin)?.spawn().map_err(|error| {
        let hint = plugin.install_hint.as_deref();
        let hint = hint.filter(|_| error.kind() == ErrorKind::NotFound);

        match hint {
            Some(hint) => anyhow!("the credential plugin {program:?} is not installed: {hint:?}"),
            None => anyhow!("cannot run the credential plugin {program:?}: {error}"),
        }
    })?;

    let Ok(output) = timeout(limit, child.wait_with_output()).await else {
        bail!("the credential plugin did not finish within {limit:?}");
    };
    let output = output.context("cannot read from the credential plugin")?;
    if !output.status.success() {
        let status = output.status;
        match String::from_utf8_lossy(&output.stderr).trim() {
            "" => bail!("the credential plugin failed with {status}"),
            complaint => bail!("the credential plugin failed with {status}: {complaint:?}"),
        }
    }
    parse(&output.stdout).context("the credential plugin printed no valid ExecCredential")
}

fn command(program: &str, plugin: &ExecConfig) -> anyhow::Result<Command> {
    let is_silent = plugin.interactive_mode == Some(ExecInteractiveMode::Never);
    let is_interactive = !is_silent && io::stdin().is_terminal();
    ensure!(
        is_interactive || plugin.interactive_mode != Some(ExecInteractiveMode::Always),
        "the credential plugin needs a terminal: log in with kubectl, and set interactiveMode to IfAvailable"
    );

    // Rust finds only an .exe by itself, and a plugin is often a .cmd.
    #[cfg(windows)]
    let program = which::which(program).unwrap_or_else(|_| program.into());

    let mut command = Command::new(program);
    command.kill_on_drop(true).stdout(Stdio::piped());
    command.args(plugin.args.iter().flatten());
    for variable in plugin.env.iter().flatten() {
        if let (Some(name), Some(value)) = (variable.get("name"), variable.get("value")) {
            command.env(name, value);
        }
    }

    let mut spec = json!({"interactive": is_interactive});
    if let Some(cluster) = &plugin.cluster {
        spec["cluster"] = serde_json::to_value(cluster)?;
    }
    let info = json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec});
    command.env("KUBERNETES_EXEC_INFO", info.to_string());

    if !is_interactive {
        command.stdin(Stdio::null());
    }
    // Otherwise it may ask the user to open a page, also where there is no terminal.
    if is_silent {
        command.stderr(Stdio::piped());
    }
    Ok(command)
}

fn parse(output: &[u8]) -> Option<Credential> {
    let printed = read_value(str::from_utf8(output).ok()?, Limits::default()).ok()?;
    let field = |name| printed["status"][name].as_str().filter(|it| !it.is_empty());

    let identity = field("clientCertificateData").zip(field("clientKeyData"));
    let credential = Credential {
        token: field("token").map(str::to_owned),
        identity: identity.map(|(certificate, key)| Identity {
            certificate: certificate.into(),
            key: key.into(),
        }),
        expires: field("expirationTimestamp")
            .map(str::parse)
            .transpose()
            .ok()?,
    };
    (credential.token.is_some() || credential.identity.is_some()).then_some(credential)
}
