//! A fake on a loopback port, and either server as one of its users.

use std::path::PathBuf;

use applyd_fake::Fake;
use applyd_harness::{Cluster, ControlPlane, Sandbox, block_on};
use applyd_manifest::{Limits, read_value};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

pub struct Served {
    pub fake: Fake,
    pub cluster: Cluster,
    pub kubeconfig: PathBuf,
    pub sandbox: Sandbox,
    server: JoinHandle<()>,
}

impl Served {
    pub fn start() -> Self {
        let fake = Fake::new();
        let (text, server) = block_on(async {
            let (fake, listener) = (
                fake.clone(),
                TcpListener::bind("127.0.0.1:0").await.unwrap(),
            );
            let text = fake.kubeconfig(listener.local_addr().unwrap());
            (
                text,
                tokio::spawn(async move { fake.serve(listener).await }),
            )
        });

        let sandbox = Sandbox::new().unwrap();
        let kubeconfig = sandbox.write("kubeconfig", text).unwrap();
        Self {
            fake,
            cluster: Cluster::connect(&kubeconfig).unwrap(),
            kubeconfig,
            sandbox,
            server,
        }
    }

    pub fn server(&self) -> Server {
        Server {
            admin: self.cluster.clone(),
            kubeconfig: self.kubeconfig.clone(),
        }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.server.abort();
    }
}

pub struct Server {
    pub admin: Cluster,
    kubeconfig: PathBuf,
}

impl Server {
    pub fn real(plane: &ControlPlane) -> Self {
        Self {
            admin: plane.admin().unwrap(),
            kubeconfig: plane.kubeconfig(),
        }
    }

    pub fn as_account(&self, namespace: &str, name: &str) -> Cluster {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token");
        let issued = self.admin.post(&path, &json!({"spec": {}})).ok();
        self.with_token(issued["status"]["token"].as_str().unwrap())
    }

    pub fn with_token(&self, token: &str) -> Cluster {
        let text = std::fs::read_to_string(&self.kubeconfig).unwrap();
        let mut config = read_value(&text, Limits::default()).unwrap();
        for user in config["users"].as_array_mut().unwrap() {
            user["user"]["token"] = token.into();
        }

        let file = self
            .kubeconfig
            .with_extension(fastrand::u64(..).to_string());
        std::fs::write(&file, config.to_string()).unwrap();
        Cluster::connect(&file).unwrap()
    }
}
