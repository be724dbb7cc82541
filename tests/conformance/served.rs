//! A fake on a loopback port.

use std::path::PathBuf;

use applyd_fake::Fake;
use applyd_harness::{Cluster, Sandbox, block_on};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

pub struct Served {
    pub cluster: Cluster,
    pub kubeconfig: PathBuf,
    pub sandbox: Sandbox,
    server: JoinHandle<()>,
}

impl Served {
    pub fn start() -> Self {
        let (text, server) = block_on(async {
            let (fake, listener) = (Fake::new(), TcpListener::bind("127.0.0.1:0").await.unwrap());
            let text = fake.kubeconfig(listener.local_addr().unwrap());
            (
                text,
                tokio::spawn(async move { fake.serve(listener).await }),
            )
        });
        let sandbox = Sandbox::new().unwrap();
        let kubeconfig = sandbox.write("kubeconfig", text).unwrap();
        Self {
            cluster: Cluster::connect(&kubeconfig).unwrap(),
            kubeconfig,
            sandbox,
            server,
        }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.server.abort();
    }
}
