//! A throwaway control plane for tests in other languages.

use std::io;

use anyhow::Result;
use applyd_harness::{ControlPlane, PlaneOptions};
use clap::Parser;

/// Starts etcd and kube-apiserver on loopback, prints the path of an administrator's kubeconfig, and
/// stops them when standard input closes.
#[derive(Parser)]
struct Arguments {
    /// Also run kube-controller-manager.
    #[arg(long)]
    controllers: bool,
    /// More flags for kube-apiserver.
    #[arg(last = true)]
    api_server_flags: Vec<String>,
}

fn main() -> Result<()> {
    let Arguments {
        controllers,
        api_server_flags,
    } = Arguments::parse();
    let plane = ControlPlane::start(&PlaneOptions {
        controllers,
        api_server_flags,
    })?;
    println!("{}", plane.kubeconfig().display());
    io::copy(&mut io::stdin(), &mut io::sink())?;
    Ok(())
}
