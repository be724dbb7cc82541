//! Serves the fake's Kubernetes API, so that kubectl and an operator's own client see its objects.

use std::{
    fs,
    io::{self, ErrorKind},
    net::Ipv4Addr,
    path::Path,
};

use anyhow::Context;
use applyd_fake::Fake;
use tokio::net::TcpListener;

/// The first line of the kubeconfig, by which a later run knows that it may replace the file.
const MARK: &str = "# Written by applyd serve --fake.\n";

/// Serves on a free loopback port until the process ends, and writes a kubeconfig for that.
pub async fn start(fake: Fake, kubeconfig: &Path) -> anyhow::Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
        .await
        .context("cannot listen for the fake")?;
    let text = format!("{MARK}{}", fake.kubeconfig(listener.local_addr()?));
    replace(kubeconfig, &text)
        .with_context(|| format!("cannot write the fake's kubeconfig to {kubeconfig:?}"))?;
    tokio::spawn(async move { fake.serve(listener).await });
    Ok(())
}

/// A slip such as `--fake-kubeconfig ~/.kube/config` must not cost anyone their credentials.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    match fs::read(path) {
        Ok(old) if !old.is_empty() && !old.starts_with(MARK.as_bytes()) => Err(io::Error::other(
            "a file that applyd did not write is there",
        )),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => fs::write(path, text),
    }
}
