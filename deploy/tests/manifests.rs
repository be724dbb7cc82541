//! The Kustomize component, the Helm library chart and their examples.

use std::sync::LazyLock;
use std::time::Duration;

use applyd_api::v1::{ApplyRequest, ErrorKind, ResultAction::*};
use applyd_harness::{Call, Cluster, ControlPlane, Sandbox, Serve, eventually, manifest, program};
use applyd_manifest::{Limits, Reader};
use serde_json::{Value, json};

use crate::{run, source};

const APPLYD: &str = env!("CARGO_BIN_EXE_applyd");

/// A copy of `deploy/`, since rendering a chart writes beside it.
fn copy() -> Sandbox {
    let sandbox = Sandbox::new().unwrap();
    run(sandbox
        .command("cp")
        .arg("-R")
        .args(["kustomize", "helm", "examples"].map(source))
        .arg("."));
    sandbox
}

fn objects(text: &str) -> Vec<Value> {
    Reader::new(Limits::default())
        .objects(text)
        .unwrap()
        .into_iter()
        .map(|document| document.object)
        .collect()
}

fn kustomize(sandbox: &Sandbox, folder: &str) -> Vec<Value> {
    objects(&run(sandbox
        .command(program("kubectl").unwrap())
        .args(["kustomize", folder])))
}

fn helm(flags: &[&str]) -> Value {
    let sandbox = copy();
    let helm = || sandbox.command(program("helm").unwrap());
    run(helm().args(["dependency", "build", "--skip-refresh", "examples/helm"]));
    run(helm().args(["lint", "--strict", "helm", "examples/helm"]));
    pod_spec(&objects(&run(helm()
        .args(["template", "shop-operator", "examples/helm"])
        .args(flags))))
}

fn pod_spec(objects: &[Value]) -> Value {
    objects
        .iter()
        .find(|object| object["kind"] == "Deployment")
        .unwrap()["spec"]["template"]["spec"]
        .clone()
}

/// The cluster with the Kustomize example in it.
fn installed() -> &'static Cluster {
    static CLUSTER: LazyLock<Cluster> = LazyLock::new(|| {
        let admin = ControlPlane::shared()
            .admin()
            .unwrap()
            .in_namespace("shops");
        for object in kustomize(&copy(), "examples/kustomize") {
            admin
                .try_apply("installer", &object, "fieldValidation=Strict")
                .ok();
        }
        admin
    });
    &CLUSTER
}

#[test]
fn the_component_and_the_chart_make_the_same_pod() {
    assert_eq!(
        pod_spec(&kustomize(&copy(), "examples/kustomize")),
        helm(&[])
    );
}

#[test]
fn the_restricted_pod_security_level_admits_that_pod() {
    let create = |spec: &Value| {
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "operator"}, "spec": spec});
        installed().try_apply("installer", &pod, "dryRun=All&fieldValidation=Strict")
    };
    let mut spec = helm(&[]);
    assert_eq!(
        create(&spec).ok()["spec"]["initContainers"][0]["restartPolicy"],
        "Always"
    );

    spec["initContainers"][0]["securityContext"]["allowPrivilegeEscalation"] = true.into();
    assert!(
        create(&spec)
            .body
            .to_string()
            .contains("violates PodSecurity"),
        "the level is in force"
    );
}

#[test]
fn the_component_keeps_what_an_operator_has_and_leaves_other_deployments_alone() {
    let sandbox = copy();
    let pod = json!({
        "securityContext": {"fsGroup": 7},
        "initContainers": [{"name": "migrate"}],
        "containers": [
            {"name": "manager", "env": [{"name": "A", "value": "1"}], "volumeMounts": [{"name": "tls", "mountPath": "/tls"}]},
            {"name": "metrics-proxy"},
        ],
        "volumes": [{"name": "tls"}],
    });
    for (name, sidecar) in [("operator", "true"), ("website", "false")] {
        let metadata = json!({"name": name, "labels": {"applyd.io/sidecar": sidecar}});
        let deployment = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": {"template": {"spec": pod}}});
        sandbox
            .write(&format!("examples/{name}.json"), deployment.to_string())
            .unwrap();
    }
    let kustomization = "resources: [operator.json, website.json]\ncomponents: [../kustomize]\n";
    sandbox
        .write("examples/kustomization.yaml", kustomization)
        .unwrap();

    let [operator, website] = kustomize(&sandbox, "examples").try_into().unwrap();
    assert_eq!(pod_spec(&[website]), pod);
    let spec = pod_spec(&[operator]);
    let names = |list: &str| {
        let items = spec.pointer(list).unwrap().as_array().unwrap();
        items
            .iter()
            .map(|item| item["name"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        [
            "/initContainers",
            "/volumes",
            "/containers/0/env",
            "/containers/0/volumeMounts"
        ]
        .map(names),
        [
            "applyd migrate",
            "applyd-socket tls",
            "A APPLYD_ENDPOINT",
            "tls applyd-socket"
        ]
    );
    assert_eq!(
        (&spec["containers"][1], &spec["securityContext"]["fsGroup"]),
        (&pod["containers"][1], &json!(7))
    );
}

#[test]
fn the_chart_takes_more_variables_and_other_resources() {
    let variable = r#"applyd.env=[{"name": "APPLYD_LOG_FORMAT", "value": "json"}]"#;
    let spec = helm(&[
        "--set-json",
        variable,
        "--set",
        "applyd.resources.limits.memory=1Gi",
    ]);
    let sidecar = &spec["initContainers"][0];
    assert_eq!(
        [&sidecar["env"][0]["name"], &sidecar["env"][1]["value"]],
        ["APPLYD_ENDPOINT", "json"]
    );
    assert_eq!(sidecar["resources"]["limits"]["memory"], "1Gi");
}

#[test]
fn the_examples_role_is_enough_to_apply_wait_and_prune_and_reaches_no_other_namespace() {
    let (admin, plane) = (installed(), ControlPlane::shared());
    let token = plane
        .service_account_token("shops", "shop-operator")
        .unwrap();
    let kubeconfig = plane.kubeconfig_for(&token, "shops").unwrap();
    let user = Cluster::connect(&kubeconfig).unwrap();
    eventually("the Role takes effect", || {
        user.read("/api/v1/namespaces/shops/services").status == 200
    });
    let applyd = Serve::new(APPLYD)
        .unwrap()
        .kubeconfig(&kubeconfig)
        .start()
        .unwrap();
    let apply = |objects: &[&Value]| {
        let manifests = objects.iter().map(manifest).collect();
        Call::new(
            &applyd,
            ApplyRequest {
                manifests,
                ..Default::default()
            },
        )
        .by("shop-operator")
    };
    let settings = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "shop"}});
    let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "shop"}, "spec": {"ports": [{"port": 80}]}});

    apply(&[&settings, &service])
        .prune("shop")
        .wait(Duration::from_secs(60))
        .gives(Created);
    apply(&[&settings])
        .prune("shop")
        .succeeds()
        .of("Service/shop")
        .is(Deleted);
    assert!(!admin.has(&service));
    apply(&[&settings])
        .with(|call| call.namespace = "default".into())
        .fails(ErrorKind::Forbidden);
}
