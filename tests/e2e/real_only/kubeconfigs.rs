//! docs/configuration.md: "Kubeconfigs". applyd and kubectl get the same file.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use applyd_harness::{Applyd, PlaneOptions, program};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::tls::{FAR, Greeting, Pki, Relay};
use crate::APPLYD;
use crate::prelude::*;

const EXEC_VERSION: &str = "client.authentication.k8s.io/v1";

/// The fake behind a relay with TLS, and behind one without.
struct Site {
    pki: Pki,
    secure: Relay,
    plain: Relay,
    _fake: Applyd,
}

/// What a program has done with a kubeconfig.
#[derive(Debug, Default, PartialEq)]
struct Visit {
    works: bool,
    tokens: BTreeSet<String>,
}

impl Site {
    fn new() -> Self {
        let (pki, fake) = (
            Pki::new(),
            Serve::new(APPLYD).unwrap().fake().start().unwrap(),
        );
        let kubeconfig = kube::config::Kubeconfig::read_from(fake.fake_kubeconfig().unwrap());
        let url = kubeconfig.unwrap().clusters[0]
            .cluster
            .clone()
            .unwrap()
            .server
            .unwrap();

        let plain = Relay::start(Greeting::None, url.trim_start_matches("http://"));
        let tls = Greeting::Tls(pki.acceptor("server", false, "http/1.1"));
        Self {
            secure: Relay::start(tls, &plain.address),
            plain,
            pki,
            _fake: fake,
        }
    }

    /// Unless `cluster` says otherwise, it is for the relay with TLS.
    fn kubeconfig(&self, cluster: Value, user: Value) -> PathBuf {
        let mut usual = json!({"server": format!("https://{}", self.secure.address), "certificate-authority": "ca.crt"});
        json_patch::merge(&mut usual, &cluster);
        kubeconfig(&self.pki, usual, user)
    }

    /// Also gives its standard error.
    fn visit(&self, mut command: Command, variables: &[(&str, &str)]) -> (Visit, String) {
        command
            .env("KUBECONFIG", "kubeconfig")
            .envs(variables.iter().copied());
        let output = command.output().unwrap();

        let heard = self.plain.take().to_lowercase();
        let tokens = heard
            .lines()
            .filter_map(|it| it.strip_prefix("authorization: bearer"));
        let visit = Visit {
            works: output.status.success(),
            tokens: tokens.map(|it| it.trim().to_owned()).collect(),
        };
        (visit, String::from_utf8(output.stderr).unwrap())
    }

    fn applyd(&self, variables: &[(&str, &str)]) -> (Visit, String) {
        self.visit(applyd(&self.pki), variables)
    }

    fn kubectl(&self, variables: &[(&str, &str)]) -> Visit {
        self.visit(kubectl(&self.pki), variables).0
    }

    /// Both work, and send this token or none.
    #[track_caller]
    fn both_send(&self, token: Option<&str>, variables: &[(&str, &str)]) {
        let expected = Visit {
            works: true,
            tokens: token.map(str::to_owned).into_iter().collect(),
        };

        assert_eq!(self.kubectl(variables), expected, "kubectl");
        let (ours, complaint) = self.applyd(variables);
        assert_eq!(ours, expected, "{complaint}");
    }

    #[track_caller]
    fn refuses(&self, words: &str) {
        let (visit, complaint) = self.applyd(&[]);

        assert_eq!(visit, Visit::default(), "{complaint}");
        assert!(
            complaint.contains(words) && complaint.lines().count() == 1,
            "{complaint}"
        );
    }
}

fn kubeconfig(pki: &Pki, cluster: Value, user: Value) -> PathBuf {
    let kubeconfig = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "it",
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it", "namespace": ""}}],
        "clusters": [{"name": "it", "cluster": cluster}],
        "users": [{"name": "it", "user": user}],
    });
    pki.0.write("kubeconfig", kubeconfig.to_string()).unwrap()
}

fn applyd(pki: &Pki) -> Command {
    let mut command = pki.0.command(APPLYD);
    command.args(["owners", "namespace/default"]);
    command
}

fn kubectl(pki: &Pki) -> Command {
    let mut command = pki.0.command(program("kubectl").unwrap());
    command.args(["get", "--raw", "/api/v1/namespaces/default"]);
    command
}

/// It adds a line to the file `runs` each time.
fn plugin(pki: &Pki, status: Value) -> Value {
    let credential =
        json!({"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": status});
    pki.0.write("credential", credential.to_string()).unwrap();

    let script = format!(
        "echo >> {:?}; cat {:?}",
        pki.path("runs"),
        pki.path("credential")
    );
    json!({"apiVersion": EXEC_VERSION, "interactiveMode": "IfAvailable", "command": "sh", "args": ["-c", script]})
}

/// As the program `base64` prints it.
fn wrapped(text: &str) -> String {
    let encoded = BASE64_STANDARD.encode(text);
    let lines = encoded.as_bytes().chunks(76).map(String::from_utf8_lossy);
    lines.map(|it| it + "\n").collect()
}

fn token(token: &str) -> Value {
    json!({"token": token})
}

#[test]
fn a_server_without_a_scheme_is_http_and_that_gets_no_credentials() {
    let site = Site::new();

    for server in [
        site.plain.address.clone(),
        format!("http://{}", site.plain.address),
    ] {
        site.kubeconfig(
            json!({"server": server, "certificate-authority": null}),
            token("abc"),
        );
        site.both_send(None, &[]);
    }

    site.kubeconfig(json!({"server": "ftp://127.0.0.1"}), json!({}));
    site.refuses("write it as https://HOST:PORT");
}

#[test]
fn files_that_are_absent_or_blank_are_passed_over() {
    let site = Site::new();
    site.kubeconfig(json!({}), token("abc"));
    site.pki.0.write("blank", "current-context: ''\n").unwrap();

    site.both_send(Some("abc"), &[("KUBECONFIG", "absent:blank:kubeconfig")]);
}

#[test]
fn empty_strings_are_absent_and_base64_may_be_wrapped() {
    let site = Site::new();
    let cluster = json!({"certificate-authority-data": "", "proxy-url": "", "tls-server-name": ""});
    let user = json!({
        "token": "", "tokenFile": "", "username": "", "password": "", "as": "",
        "client-certificate": "", "client-key": "", "client-certificate-data": "", "client-key-data": "",
        "exec": plugin(&site.pki, token("abc")),
    });
    site.kubeconfig(cluster, user);
    site.both_send(Some("abc"), &[]);

    let authority = wrapped(&site.pki.text("ca.crt"));
    site.kubeconfig(
        json!({"certificate-authority": "", "certificate-authority-data": authority}),
        token("abc"),
    );
    site.both_send(Some("abc"), &[]);
}

#[test]
fn a_token_file_comes_before_a_token_and_that_before_a_plugin() {
    let site = Site::new();
    let user =
        json!({"token": "inline", "tokenFile": "token", "exec": plugin(&site.pki, token("abc"))});
    site.kubeconfig(json!({}), user);
    site.both_send(Some("inline"), &[]);

    site.pki.0.write("token", "\n").unwrap();
    site.both_send(Some("inline"), &[]);

    site.pki.0.write("token", "rotated\n").unwrap();
    site.both_send(Some("rotated"), &[]);
    assert!(!site.pki.path("runs").exists());
}

#[test]
fn what_kubectl_refuses_gets_one_line() {
    let site = Site::new();
    let oidc = json!({"name": "oidc", "config": {"id-token": "abc\n"}});

    for (cluster, user, words) in [
        (
            json!({"insecure-skip-tls-verify": true}),
            token("abc"),
            "remove one",
        ),
        (
            json!({}),
            json!({"exec": plugin(&site.pki, token("abc\n"))}),
            "line break",
        ),
        (json!({}), json!({"auth-provider": oidc}), "line break"),
    ] {
        site.kubeconfig(cluster, user);
        assert!(!site.kubectl(&[]).works, "{words}");
        site.refuses(words);
    }

    let halves = json!({"client-certificate": "server.crt", "client-key": "ca.key"});
    site.kubeconfig(json!({}), halves);
    site.refuses("the client key is not that of the client certificate");
}

#[test]
fn a_servers_certificate_that_is_its_own_authority_gets_the_cause_and_the_cure() {
    let site = Site::new();
    site.kubeconfig(json!({"certificate-authority": "server.crt"}), token("abc"));
    assert!(site.kubectl(&[]).works);
    site.refuses("must name the issuer");

    let tls = Greeting::Tls(site.pki.acceptor("ca", false, "http/1.1"));
    let self_signed = Relay::start(tls, &site.plain.address);
    site.kubeconfig(
        json!({"server": format!("https://{}", self_signed.address)}),
        token("abc"),
    );
    assert!(site.kubectl(&[]).works);
    site.refuses("(CA:TRUE); give it one that is issued by an authority");
}

#[test]
fn a_plugin_runs_once_until_its_token_has_expired() {
    let site = Site::new();
    let runs = || site.pki.text("runs").len();
    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(55);
    let status = |time: &str| json!({"token": "abc", "expirationTimestamp": time});

    let exec = plugin(&site.pki, status(&soon.to_string()));
    let file = site.kubeconfig(json!({}), json!({"exec": exec}));
    site.both_send(Some("abc"), &[]);
    assert_eq!(runs(), 2);

    plugin(&site.pki, status("2020-01-01T00:00:00Z"));
    let applyd = Serve::new(APPLYD)
        .unwrap()
        .kubeconfig(&file)
        .start()
        .unwrap();
    for expected in [3, 4] {
        assert!(!applyd.info().unwrap().kubernetes_version.is_empty());
        assert_eq!(runs(), expected);
    }
}

#[test]
fn a_plugin_that_hangs_is_killed_and_run_again() {
    let site = Site::new();
    let mut exec = plugin(&site.pki, token("abc"));
    let first = format!("mkdir {:?} && exec sleep 600", site.pki.path("once"));
    exec["args"][1] = format!("{first}; {}", exec["args"][1].as_str().unwrap()).into();

    let file = site.kubeconfig(json!({}), json!({"exec": exec}));
    let serve = Serve::new(APPLYD).unwrap().kubeconfig(&file);
    let applyd = serve.args(["--request-timeout", "500ms"]).start().unwrap();
    eventually("a request is answered", || {
        !applyd.info().unwrap().kubernetes_version.is_empty()
    });
}

#[test]
fn a_proxy_is_used_where_kubectl_uses_it() {
    let site = Site::new();
    let connect = Relay::start(Greeting::Connect, &site.secure.address);
    let socks = Relay::start(Greeting::Socks, &site.secure.address);
    let far = format!("https://{FAR}:6443");

    let check = |proxy: &Relay, variables: &[(&str, &str)], words: Option<&str>| {
        for is_ours in [false, true] {
            let visit = match is_ours {
                true => site.applyd(variables),
                false => (site.kubectl(variables), "kubectl".to_owned()),
            };
            let heard = proxy.take();
            let is_as_expected = words.map_or(heard.is_empty(), |it| heard.contains(it));
            assert!(
                visit.0.works && is_as_expected,
                "{visit:?} {variables:?}: {heard}"
            );
        }
    };

    site.kubeconfig(json!({}), token("abc"));
    let slashed = format!("{}/", connect.address);
    check(&connect, &[("HTTPS_PROXY", &slashed)], None);

    site.kubeconfig(json!({"server": far}), token("abc"));
    let variables = [
        ("HTTPS_PROXY", &*connect.address),
        ("NO_PROXY", "other.invalid,"),
    ];
    check(&connect, &variables, Some("CONNECT cluster.invalid:6443"));

    // In base64, `me:a@b` is `bWU6YUBi`.
    let url = format!("http://me:a%40b@{}", connect.address);
    site.kubeconfig(json!({"proxy-url": url}), token("abc"));
    check(&connect, &[("NO_PROXY", "*")], Some("Basic bWU6YUBi"));

    let url = format!("socks5://me:a%40b@{}", socks.address);
    site.kubeconfig(json!({"server": far, "proxy-url": url}), token("abc"));
    check(&socks, &[], Some("a@b"));
}

#[test]
fn a_rotated_authority_is_picked_up() {
    let site = Site::new();
    site.pki.self_signed("trusted");
    let file = site.kubeconfig(
        json!({"certificate-authority": "trusted.crt"}),
        token("abc"),
    );
    let applyd = Serve::new(APPLYD)
        .unwrap()
        .kubeconfig(&file)
        .start()
        .unwrap();
    assert_eq!(applyd.info().unwrap().kubernetes_version, "");

    site.pki
        .0
        .write("trusted.crt", site.pki.text("ca.crt"))
        .unwrap();
    assert_ne!(applyd.info().unwrap().kubernetes_version, "");
}

#[test]
fn a_client_certificate_may_be_of_version_1_wrapped_from_a_plugin_or_rotated() {
    let pki = Pki::new();
    pki.issue_version_1("admin", "/O=system:masters/CN=admin");
    let plane = ControlPlane::start(&PlaneOptions {
        api_server_flags: vec![format!("--client-ca-file={}", pki.path("ca.crt").display())],
        ..PlaneOptions::default()
    })
    .unwrap();
    let cluster = json!({"server": plane.url(), "certificate-authority": plane.certificate()});

    let [certificate, key] = ["admin.crt", "admin.key"].map(|it| pki.text(it));
    for user in [
        json!({"client-certificate": "admin.crt", "client-key": "admin.key"}),
        json!({"client-certificate-data": wrapped(&certificate), "client-key-data": wrapped(&key)}),
        json!({"exec": plugin(&pki, json!({"clientCertificateData": certificate, "clientKeyData": key}))}),
    ] {
        kubeconfig(&pki, cluster.clone(), user);
        for mut command in [kubectl(&pki), applyd(&pki)] {
            let output = command.env("KUBECONFIG", "kubeconfig").output().unwrap();
            assert!(output.status.success(), "{command:?}: {output:?}");
        }
    }

    pki.issue("user", "/CN=nobody");
    let file = kubeconfig(
        &pki,
        cluster,
        json!({"client-certificate": "user.crt", "client-key": "user.key"}),
    );
    let applyd = Serve::new(APPLYD)
        .unwrap()
        .kubeconfig(&file)
        .start()
        .unwrap();
    let request = ApplyRequest {
        manifests: vec![manifest(note("a"))],
        field_manager: MANAGER.into(),
        ..Default::default()
    };
    let call = Call::new(&applyd, request);
    call.fails(Forbidden).says("nobody");

    // Between the two files, it goes on as it was.
    pki.issue("next", "/O=system:masters/CN=next");
    let [certificate, key] = ["next.crt", "next.key"].map(|it| pki.text(it));
    fs::write(pki.path("user.crt"), certificate).unwrap();
    call.fails(Forbidden).says("nobody");
    fs::write(pki.path("user.key"), key).unwrap();
    call.gives(Created);
}
