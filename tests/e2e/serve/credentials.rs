//! Finding the cluster.

use std::fs;

use applyd_api::v1::{ApplyRequest, ErrorKind};
use applyd_harness::{Call, Sandbox, manifest};
use serde_json::json;

use super::{applyd, dead_cluster, one_line, serve};
use crate::objects::config_map;

const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];

#[test]
fn without_a_cluster_it_says_so_and_never_falls_back_to_the_fake() {
    let said = one_line(&mut applyd(&Sandbox::new().unwrap(), &SERVE));
    assert!(
        said.starts_with("error: found no cluster: pass --kubeconfig, set KUBECONFIG"),
        "{said}"
    );
}

#[test]
fn a_kubeconfig_that_is_missing_is_named_and_no_other_is_tried() {
    let sandbox = Sandbox::new().unwrap();
    fs::create_dir(sandbox.path(".kube")).unwrap();
    fs::rename(
        dead_cluster(&sandbox, json!({})),
        sandbox.path(".kube/config"),
    )
    .unwrap();
    for variable in ["KUBECONFIG", "APPLYD_KUBECONFIG"] {
        let said = one_line(applyd(&sandbox, &SERVE).env(variable, "absent.yaml"));
        assert!(
            said.starts_with("error: cannot read the kubeconfig \"absent.yaml\": No such file"),
            "{said}"
        );
    }
    assert!(
        applyd(&sandbox, &SERVE)
            .arg("--exit-with-stdin")
            .output()
            .unwrap()
            .status
            .success()
    );
}

#[test]
fn an_unknown_context_is_named() {
    let sandbox = Sandbox::new().unwrap();
    let mut command = applyd(&sandbox, &SERVE);
    command
        .env("KUBECONFIG", dead_cluster(&sandbox, json!({})))
        .args(["--context", "prod"]);
    assert_eq!(
        one_line(&mut command),
        "error: the kubeconfig has no context \"prod\""
    );
}

#[test]
fn broken_credentials_get_one_line_that_quotes_no_token() {
    let sandbox = Sandbox::new().unwrap();
    let said = |kubeconfig| one_line(applyd(&sandbox, &SERVE).env("KUBECONFIG", kubeconfig));
    let token_file = sandbox.write("token", "hunter2\nhunter3").unwrap();
    for (said, expected) in [
        (
            said(
                sandbox
                    .write("bad", "users:\n- user: {token: hunter2}}\n")
                    .unwrap(),
            ),
            "not valid at line 2",
        ),
        (
            said(dead_cluster(&sandbox, json!({"token": "hunter2\n"}))),
            "token has a line break",
        ),
        (
            said(dead_cluster(&sandbox, json!({"tokenFile": token_file}))),
            "holds more than a token",
        ),
        (
            said(dead_cluster(
                &sandbox,
                json!({"auth-provider": {"name": "oidc", "config": {"id-token": "hunter2\n"}}}),
            )),
            "id-token has a line break",
        ),
        (
            said(dead_cluster(
                &sandbox,
                json!({"auth-provider": {"name": "gcp", "config": {"cmd-path": "echo", "cmd-args": "hunter2"}}}),
            )),
            "needs token-key and expiry-key",
        ),
    ] {
        assert!(
            said.contains(expected) && !said.contains("hunter2"),
            "{said}"
        );
    }
}

#[test]
fn with_its_cluster_down_it_starts_is_healthy_and_fails_calls_in_one_retryable_line() {
    let sandbox = Sandbox::new().unwrap();
    let server = serve()
        .kubeconfig(&dead_cluster(&sandbox, json!({})))
        .start()
        .unwrap();
    assert!(
        applyd(&sandbox, &["health", "--endpoint", &server.endpoint])
            .status()
            .unwrap()
            .success()
    );
    let info = server.info().unwrap();
    assert_eq!((info.kubernetes_version.as_str(), info.fake), ("", false));

    let manifests = vec![manifest(config_map("settings", json!({})))];
    let request = ApplyRequest {
        manifests,
        field_manager: "operator".into(),
        ..Default::default()
    };
    let outcome = Call::new(&server, request).fails(ErrorKind::Unavailable);
    outcome.is_retryable().says("refused");
    assert_eq!(outcome.failure.unwrap().message.lines().count(), 1);
}

#[test]
fn the_fake_flag_of_a_command_beats_the_endpoint_variable() {
    let (scene, sandbox) = (crate::scene(), Sandbox::new().unwrap());
    let settings = config_map("settings", json!({}));
    sandbox
        .write("settings.json", settings.to_string())
        .unwrap();
    let mut command = applyd(&sandbox, &["apply", "--fake", "-f", "settings.json"]);
    assert!(
        command
            .env("APPLYD_ENDPOINT", &scene.applyd.endpoint)
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(!scene.cluster.in_namespace("default").has(&settings));
}

#[test]
fn a_plugin_that_fails_stops_no_start_and_fails_each_call_in_one_line_that_quotes_no_token() {
    let sandbox = Sandbox::new().unwrap();

    for (script, expected) in [
        ("echo hunter2; exit 3", "failed with exit status: 3"),
        ("echo token: [hunter2", "printed no valid ExecCredential"),
        (
            r#"printf %s '{"status": {"token": "hunter2\n"}}'"#,
            "token has a line break",
        ),
    ] {
        let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script]});
        let kubeconfig = dead_cluster(&sandbox, json!({"exec": exec}));
        let server = serve().kubeconfig(&kubeconfig).start().unwrap();

        let request = ApplyRequest {
            manifests: vec![manifest(config_map("settings", json!({})))],
            field_manager: "operator".into(),
            ..Default::default()
        };
        let outcome = Call::new(&server, request).fails(ErrorKind::Forbidden);
        outcome.is_retryable().says(expected).hides("hunter2");
    }
}
