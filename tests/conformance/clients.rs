//! Ordinary clients, unchanged, against the fake's kubeconfig.

use std::ffi::OsStr;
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

const MIGRATION: &str = "
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'web:1'}]}}}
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
    assert!(conflict.contains("kubectl-patch"), "{conflict}");
    kubectl("apply -f bundle.yaml").unwrap();
    assert_eq!(web(".spec.template.spec.containers[0].image"), "web:1");

    kubectl("delete -f bundle.yaml").unwrap();
    assert!(kubectl("get deploy web").unwrap_err().contains("NotFound"));
}

#[test]
fn kubectl_creates_exposes_rolls_out_explains_and_drains() {
    let fake = Served::start();
    let kubectl = |arguments: &str| outcome(kubectl_command(&fake, arguments));
    fake.fake.set_auto_ready(true);

    kubectl("create deployment web --image=web:1 --port=8080").unwrap();
    kubectl("expose deployment web --port=80").unwrap();
    kubectl("autoscale deployment web --max=3").unwrap();
    kubectl("scale deployment web --replicas=2").unwrap();
    kubectl("rollout restart deployment web").unwrap();
    assert!(
        kubectl("rollout status deployment web")
            .unwrap()
            .contains("successfully rolled out")
    );
    assert!(kubectl("get deployment web").unwrap().contains("2/2"));
    assert!(
        kubectl("explain deployment.spec.replicas")
            .unwrap()
            .contains("integer")
    );
    assert!(kubectl("describe service web").unwrap().contains("app=web"));

    fake.sandbox
        .write(
            "node.yaml",
            "{apiVersion: v1, kind: Node, metadata: {name: a}}",
        )
        .unwrap();
    kubectl("create -f node.yaml").unwrap();
    kubectl(r#"run web --image=web:1 --overrides={"spec":{"nodeName":"a"}}"#).unwrap();
    assert!(
        kubectl("drain a --force")
            .unwrap()
            .contains("pod/web evicted")
    );
    assert_eq!(kubectl("get pods -o name").unwrap(), "");
}

#[test]
fn kubectl_asks_what_a_user_can_do_and_acts_as_one() {
    let fake = Served::start();
    let kubectl = |arguments: &str| outcome(kubectl_command(&fake, arguments));
    let bob = "--as=system:serviceaccount:default:bob";
    kubectl("create serviceaccount bob").unwrap();
    kubectl("create rolebinding bob --clusterrole=view --serviceaccount=default:bob").unwrap();

    assert_eq!(
        kubectl(&format!("auth can-i list pods {bob}")).unwrap(),
        "yes\n"
    );
    kubectl(&format!("auth can-i list secrets {bob}")).unwrap_err();
    assert!(
        kubectl(&format!("auth can-i --list {bob}"))
            .unwrap()
            .contains("deployments.apps")
    );
    assert!(
        kubectl(&format!("get secrets {bob}"))
            .unwrap_err()
            .contains("Forbidden")
    );

    let token = format!("--token={}", kubectl("create token bob").unwrap().trim());
    assert!(
        kubectl(&format!("auth whoami {token}"))
            .unwrap()
            .contains("serviceaccount:default:bob")
    );
    assert!(
        kubectl(&format!("get pods {token} --as=admin"))
            .unwrap_err()
            .contains("Forbidden")
    );
}

#[test]
fn a_program_that_picks_the_first_address_out_of_the_kubeconfig_gets_in_by_plain_http() {
    let fake = Served::start();
    let text = std::fs::read_to_string(&fake.kubeconfig).unwrap();
    let address = text
        .split("server:")
        .nth(1)
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap();
    assert!(address.starts_with("http://127.0.0.1:"), "{address}");

    let mut command = fake.sandbox.command(program("kubectl").unwrap());
    command.args(["--server", address, "create", "namespace", "plain"]);
    assert_eq!(outcome(command).unwrap(), "namespace/plain created\n");
}

#[test]
fn helm_installs_upgrades_rolls_back_and_uninstalls() {
    for helm in ["helm3", "helm4"] {
        let fake = Served::start();
        fake.fake.set_auto_ready(true);
        std::fs::create_dir_all(fake.sandbox.path("chart/templates")).unwrap();
        let write = |name, text| fake.sandbox.write(name, text).unwrap();
        write(
            "chart/Chart.yaml",
            "{apiVersion: v2, name: theme, version: 1.0.0}",
        );
        write("chart/templates/theme.yaml", THEME);
        write("chart/templates/migration.yaml", MIGRATION);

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
            colour("install theme ./chart --create-namespace --wait --set colour=blue"),
            "blue"
        );
        assert_eq!(colour("upgrade theme ./chart --set colour=red"), "red");
        assert_eq!(colour("rollback theme"), "blue");
        assert_eq!(run("uninstall theme"), "/");
    }
}

/// Runs a program that prints `done` if all is as it expects.
fn run_client(program: impl AsRef<OsStr>, arguments: &[&str]) {
    let fake = Served::start();
    let mut command = fake.sandbox.command(program);
    command
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args(arguments);
    command
        .env("KUBECONFIG", &fake.kubeconfig)
        .env("USE_EXISTING_CLUSTER", "true");

    assert_eq!(outcome(command).unwrap(), "done\n");
}

fn from_makefile(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("the Makefile sets {variable}"))
}

#[test]
fn the_official_python_client_works() {
    run_client(from_makefile("APPLYD_PYTHON"), &["python/client.py"]);
}

#[test]
fn the_official_javascript_client_works() {
    run_client("node", &["javascript/client.js"]);
}

#[test]
fn the_typed_clients_of_client_go_work() {
    run_client(from_makefile("APPLYD_GO_CLIENTS"), &["client-go"]);
}

#[test]
fn envtest_runs_a_controller_and_its_webhook_on_it_as_an_existing_cluster() {
    run_client(
        from_makefile("APPLYD_GO_CLIENTS"),
        &["envtest", "../../examples/site/crd.yaml"],
    );
}
