//! A real etcd and kube-apiserver on loopback.

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::audit::{self, AuditEvent};
use crate::cluster::{self, Cluster};
use crate::programs::program;
use crate::sandbox::{Process, Sandbox};
use crate::waiting::poll;

/// The API server writes this pair for itself, before it reads any key. Signing service-account tokens
/// with it as well saves generating another.
const CERTIFICATE: &str = "certs/apiserver.crt";
const KEY: &str = "certs/apiserver.key";

/// How a control plane differs from the bare one.
#[derive(Clone, Debug, Default)]
pub struct PlaneOptions {
    /// Also run kube-controller-manager.
    pub controllers: bool,
    /// More flags for kube-apiserver.
    pub api_server_flags: Vec<String>,
}

/// A throwaway Kubernetes control plane with no nodes. Dropping it stops it.
pub struct ControlPlane {
    api_server: Process,
    api_server_command: Command,
    /// etcd, and the controller manager if there is one.
    others: Vec<Process>,
    port: u16,
    admin_token: String,
    sandbox: Sandbox,
}

impl ControlPlane {
    /// The plane without controllers that all tests of this program share.
    pub fn shared() -> &'static Self {
        static PLANE: LazyLock<Result<ControlPlane>> =
            LazyLock::new(|| ControlPlane::start(&PlaneOptions::default()));
        PLANE.as_ref().unwrap_or_else(|error| panic!("{error:#}"))
    }

    /// The plane with controllers that all tests of this program share.
    pub fn shared_with_controllers() -> &'static Self {
        static PLANE: LazyLock<Result<ControlPlane>> = LazyLock::new(|| {
            ControlPlane::start(&PlaneOptions {
                controllers: true,
                ..Default::default()
            })
        });
        PLANE.as_ref().unwrap_or_else(|error| panic!("{error:#}"))
    }

    /// Starts an empty one, and waits until it serves.
    pub fn start(options: &PlaneOptions) -> Result<Self> {
        let sandbox = Sandbox::new()?;
        let (etcd, etcd_url) = start_etcd(&sandbox)?;
        let (port, admin_token) = (free_port()?, format!("{:032x}", fastrand::u128(..)));
        sandbox.write(
            "tokens.csv",
            format!("{admin_token},admin,1,system:masters\n"),
        )?;
        sandbox.write("audit.yaml", audit::POLICY)?;
        let mut api_server_command = api_server_command(&sandbox, &etcd_url, port)?;
        let api_server = sandbox.spawn(
            "kube-apiserver",
            api_server_command.args(&options.api_server_flags),
        )?;

        let mut plane = Self {
            api_server,
            api_server_command,
            others: vec![etcd],
            port,
            admin_token,
            sandbox,
        };
        plane.sandbox.write(
            "kubeconfig",
            plane.kubeconfig_text(&plane.admin_token, "default"),
        )?;
        plane.wait_until_serving()?;
        if options.controllers {
            plane.start_controllers()?;
        }
        Ok(plane)
    }

    /// The API server's process id.
    pub fn api_server_id(&self) -> u32 {
        self.api_server.id()
    }

    /// The API server's URL.
    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    /// The file with the API server's certificate, which is valid for 127.0.0.1, and its issuer's.
    pub fn certificate(&self) -> PathBuf {
        self.sandbox.path(CERTIFICATE)
    }

    pub(crate) fn key(&self) -> PathBuf {
        self.sandbox.path(KEY)
    }

    /// The administrator's kubeconfig.
    pub fn kubeconfig(&self) -> PathBuf {
        self.sandbox.path("kubeconfig")
    }

    /// The administrator's client.
    pub fn admin(&self) -> Result<Cluster> {
        Cluster::connect(&self.kubeconfig())
    }

    /// Writes a kubeconfig for a bearer token.
    pub fn kubeconfig_for(&self, token: &str, namespace: &str) -> Result<PathBuf> {
        let name = format!("kubeconfig-{:016x}", fastrand::u64(..));
        self.sandbox
            .write(&name, self.kubeconfig_text(token, namespace))
    }

    /// A new token for a service account, which is created if it is absent.
    pub fn service_account_token(&self, namespace: &str, name: &str) -> Result<String> {
        let admin = self.admin()?.in_namespace(namespace);
        let account =
            json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}});
        admin.apply("harness", &account);
        let request =
            json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}});
        let reply = admin
            .post(&format!("{}/token", admin.path(&account)), &request)
            .ok();
        Ok(reply["status"]["token"]
            .as_str()
            .context("the reply holds no token")?
            .to_owned())
    }

    /// The kubeconfig of a new service account that has nothing but a Role with these rules.
    pub fn user(&self, namespace: &str, name: &str, rules: &Value) -> Result<PathBuf> {
        let kubeconfig =
            self.kubeconfig_for(&self.service_account_token(namespace, name)?, namespace)?;
        let (admin, user) = (
            self.admin()?.in_namespace(namespace),
            Cluster::connect(&kubeconfig)?,
        );
        let review = json!({
            "apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectRulesReview",
            "spec": {"namespace": namespace},
        });
        let rule_count = || {
            let reply = user
                .post(
                    "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews",
                    &review,
                )
                .ok();
            reply["status"]["resourceRules"]
                .as_array()
                .map_or(0, Vec::len)
        };
        let expected = rule_count() + rules.as_array().context("rules are a list")?.len();

        let (rbac, metadata) = ("rbac.authorization.k8s.io/v1", json!({"name": name}));
        admin.create(
            "harness",
            &json!({"apiVersion": rbac, "kind": "Role", "metadata": metadata, "rules": rules}),
        );
        let binding = json!({
            "apiVersion": rbac, "kind": "RoleBinding", "metadata": metadata,
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": namespace}],
        });
        admin.create("harness", &binding);
        poll("the Role takes effect", || {
            Ok((rule_count() >= expected).then_some(()))
        })?;
        Ok(kubeconfig)
    }

    /// Every request that the API server has begun to serve, oldest first.
    pub fn audit(&self) -> Result<Vec<AuditEvent>> {
        audit::read(&self.audit_log())
    }

    /// The file of those requests, with one JSON event on each line.
    pub fn audit_log(&self) -> PathBuf {
        self.sandbox.path("audit.log")
    }

    /// Kills the API server. etcd keeps the objects.
    pub fn stop_api_server(&mut self) {
        self.api_server.kill();
    }

    /// Starts the API server anew, with the same address and certificate, and waits until it serves.
    pub fn restart_api_server(&mut self) -> Result<()> {
        self.stop_api_server();
        self.api_server = self
            .sandbox
            .spawn("kube-apiserver", &mut self.api_server_command)?;
        self.wait_until_serving()
    }

    fn kubeconfig_text(&self, token: &str, namespace: &str) -> String {
        let server = json!({"server": self.url(), "certificate-authority": self.certificate()});
        cluster::kubeconfig(&server, &json!({"token": token}), namespace)
    }

    fn wait_until_serving(&mut self) -> Result<()> {
        // The default namespace is made in the background, at times after the server calls itself ready.
        self.wait_for("/readyz")?;
        self.wait_for("/api/v1/namespaces/default")
    }

    fn start_controllers(&mut self) -> Result<()> {
        let mut command = self.sandbox.command(program("kube-controller-manager")?);
        command.args([
            "--kubeconfig=kubeconfig",
            "--secure-port=0",
            "--leader-elect=false",
        ]);
        command.args([
            "--service-account-private-key-file",
            KEY,
            "--root-ca-file",
            CERTIFICATE,
        ]);
        command.arg("--flex-volume-plugin-dir=plugins");
        self.others.push(
            self.sandbox
                .spawn("kube-controller-manager", &mut command)?,
        );
        self.wait_for("/api/v1/namespaces/default/serviceaccounts/default")
    }

    fn wait_for(&mut self, path: &str) -> Result<()> {
        poll(&format!("the API server serves {path}"), || {
            self.others
                .iter_mut()
                .chain([&mut self.api_server])
                .try_for_each(Process::check_running)?;
            Ok(self
                .admin()
                .is_ok_and(|admin| admin.serves(path))
                .then_some(()))
        })
    }
}

fn start_etcd(sandbox: &Sandbox) -> Result<(Process, String)> {
    let url = format!("http://127.0.0.1:{}", free_port()?);
    let peer_url = format!("http://127.0.0.1:{}", free_port()?);
    let mut command = sandbox.command(program("etcd")?);
    command.args(["--data-dir=etcd", "--unsafe-no-fsync"]);
    command.args([
        "--listen-client-urls",
        &url,
        "--advertise-client-urls",
        &url,
    ]);
    command.args([
        "--listen-peer-urls",
        &peer_url,
        "--initial-advertise-peer-urls",
        &peer_url,
    ]);
    command.arg(format!("--initial-cluster=default={peer_url}"));
    Ok((sandbox.spawn("etcd", &mut command)?, url))
}

fn api_server_command(sandbox: &Sandbox, etcd_url: &str, port: u16) -> Result<Command> {
    let mut command = sandbox.command(program("kube-apiserver")?);
    command.args([
        "--etcd-servers",
        etcd_url,
        "--secure-port",
        &port.to_string(),
        "--cert-dir=certs",
    ]);
    command.args(["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1"]);
    // With Service addresses on loopback, no webhook or APIService makes the server dial another machine.
    command.args([
        "--service-cluster-ip-range=127.99.0.0/16",
        "--endpoint-reconciler-type=none",
    ]);
    command.args([
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--allow-privileged",
    ]);
    command.args([
        "--service-account-key-file",
        KEY,
        "--service-account-signing-key-file",
        KEY,
    ]);
    command.arg(format!("--service-account-issuer=https://127.0.0.1:{port}"));
    command.arg("--disable-admission-plugins=ServiceAccount");
    command.args([
        "--audit-policy-file=audit.yaml",
        "--audit-log-path=audit.log",
    ]);
    Ok(command)
}

/// A port below the ephemeral range, where no outgoing connection can take it before its server binds.
fn free_port() -> Result<u16> {
    let mut candidates = (0..100).map(|_| fastrand::u16(10_000..32_000));
    candidates
        .find(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok())
        .context("no free port")
}
