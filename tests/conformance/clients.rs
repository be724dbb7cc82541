//! Ordinary clients, unchanged, against the fake's kubeconfig.

use std::process::Command;

use applyd_harness::{eventually, program};

use crate::served::Served;

const BUNDLE: &str = "
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, labels: {app: web}}
  spec:
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec: {containers: [{name: main, image: 'web:1'}]}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: lamps.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Lamp, plural: lamps, shortNames: [lp]}
    versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, properties: {watts: {type: integer, default: 40}}}}
";

const THEME: &str = "
apiVersion: v1
kind: ConfigMap
metadata: {name: theme}
data: {colour: {{ .Values.colour | quote }}}
";

fn kubectl_command(fake: &Served, arguments: &str) -> Command {
    let mut command = fake.sandbox.command(program("kubectl").unwrap());
    command
        .env("KUBECONFIG", &fake.kubeconfig)
        .args(arguments.split(' '));
    command
}

/// Its standard output if it succeeds, and else its standard error.
fn outcome(mut command: Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() {
        Ok(text(output.stdout))
    } else {
        Err(text(output.stderr))
    }
}

#[test]
fn kubectl_applies_gets_watches_patches_scales_and_deletes() {
    let fake = Served::start();
    let kubectl = |arguments: &str| outcome(kubectl_command(&fake, arguments));
    let web = |path: &str| kubectl(&format!("get deploy web -o jsonpath={{{path}}}")).unwrap();
    fake.sandbox.write("bundle.yaml", BUNDLE).unwrap();
    fake.sandbox
        .write(
            "lamp.yaml",
            "{apiVersion: example.com/v1, kind: Lamp, metadata: {name: desk}}",
        )
        .unwrap();

    kubectl("apply --server-side -f bundle.yaml").unwrap();
    kubectl("apply --server-side -f lamp.yaml").unwrap();
    assert_eq!(kubectl("get lp desk -o jsonpath={.watts}").unwrap(), "40");
    assert!(kubectl("get all -l app=web").unwrap().contains("web"));
    assert!(kubectl("explain lamp.watts").unwrap().contains("integer"));

    let mut watch = kubectl_command(
        &fake,
        "get deploy -w -o jsonpath=replicas:{.spec.replicas};",
    );
    let watch = fake.sandbox.spawn("watch", &mut watch).unwrap();
    eventually("the watch has listed", || {
        watch.stdout().contains("replicas:1;")
    });
    kubectl("scale deploy web --replicas=3").unwrap();
    eventually("the watch has seen the change", || {
        watch.stdout().contains("replicas:3;")
    });

    kubectl(r#"patch deploy web -p {"spec":{"template":{"spec":{"containers":[{"name":"main","image":"web:2"}]}}}}"#).unwrap();
    assert_eq!(web(".spec.template.spec.containers[0].image"), "web:2");
    let conflict = kubectl("apply --server-side -f bundle.yaml").unwrap_err();
    assert!(
        conflict.contains(r#"conflict with "kubectl-patch""#),
        "{conflict}"
    );
    kubectl("apply -f bundle.yaml").unwrap();
    assert_eq!(web(".spec.template.spec.containers[0].image"), "web:1");

    kubectl("delete -f bundle.yaml").unwrap();
    assert!(kubectl("get deploy web").unwrap_err().contains("NotFound"));
}

#[test]
fn helm_installs_upgrades_rolls_back_and_uninstalls() {
    for helm in ["helm3", "helm4"] {
        let fake = Served::start();
        std::fs::create_dir_all(fake.sandbox.path("chart/templates")).unwrap();
        let write = |name, text| fake.sandbox.write(name, text).unwrap();
        write(
            "chart/Chart.yaml",
            "{apiVersion: v2, name: theme, version: 1.0.0}",
        );
        write("chart/templates/theme.yaml", THEME);

        let run = |arguments: &str| {
            let mut command = fake.sandbox.command(program(helm).unwrap());
            command
                .env("KUBECONFIG", &fake.kubeconfig)
                .args(arguments.split(' '))
                .args(["-n", "shop"]);
            outcome(command).unwrap();
            outcome(kubectl_command(
                &fake,
                "get cm,secret -n shop -o jsonpath={.items[*].data.colour}/{.items[*].type}",
            ))
            .unwrap()
        };
        let colour = |arguments| run(arguments).split('/').next().unwrap().to_owned();

        assert_eq!(
            colour("install theme ./chart --create-namespace --set colour=blue"),
            "blue"
        );
        assert_eq!(colour("upgrade theme ./chart --set colour=red"), "red");
        assert_eq!(colour("rollback theme"), "blue");
        assert_eq!(run("uninstall theme"), "/");
    }
}

#[test]
fn the_official_python_client_works() {
    let fake = Served::start();
    let mut command = fake
        .sandbox
        .command(std::env::var("APPLYD_PYTHON").expect("the Makefile sets APPLYD_PYTHON"));
    command
        .env("KUBECONFIG", &fake.kubeconfig)
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/python/client.py"));
    assert_eq!(outcome(command).unwrap(), "done\n");
}
