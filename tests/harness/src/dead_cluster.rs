//! An API server that cannot be reached.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use serde_json::json;

use crate::sandbox::Sandbox;
use crate::scene::or_panic;

/// A kubeconfig for an API server that is down, and has this user.
pub fn dead_cluster(sandbox: &Sandbox, user: serde_json::Value) -> PathBuf {
    // A connected socket keeps its port from everyone else, and refuses whoever dials it.
    static HELD: LazyLock<(TcpStream, TcpListener)> = LazyLock::new(|| or_panic(connect()));

    let address = or_panic(HELD.0.local_addr().map_err(Into::into));
    let server = format!("https://{address}");
    let kubeconfig = json!({
        "current-context": "down",
        "contexts": [{"name": "down", "context": {"cluster": "down", "user": "me"}}],
        "clusters": [{"name": "down", "cluster": {"server": server, "insecure-skip-tls-verify": true}}],
        "users": [{"name": "me", "user": user}],
    });
    or_panic(sandbox.write("dead.kubeconfig", kubeconfig.to_string()))
}

fn connect() -> Result<(TcpStream, TcpListener)> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    Ok((TcpStream::connect(listener.local_addr()?)?, listener))
}
