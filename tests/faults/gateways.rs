//! Something between applyd and the API server answers in its place, or goes silent.

use std::io;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use applyd_api::v1::patch_request::Patch;
use applyd_api::v1::{ErrorKind, PatchRequest, ResultAction::*};
use applyd_harness::{ControlPlane, MANAGER, Sandbox, Scene, eventually};
use http::Method;
use serde_json::{Value, json};

use crate::proxy::{Fate, Gate, Proxy, Seen};
use crate::{config_map, config_maps, proxied, scene, serve};

const BOTH: &str = include_str!("../cases/loss-foreign-404/1-both.yaml");
const WITHOUT_BUDGET: &str = include_str!("../cases/loss-foreign-404/2-drop-budget.yaml");

type Filter = fn(&Seen) -> bool;

fn budget() -> Value {
    json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "web"}})
}

fn yaml(text: &str) -> Value {
    applyd_manifest::read_value(text, Default::default()).unwrap()
}

fn answer_404(proxy: &Proxy, filter: Filter) {
    proxy.rule(move |seen| match filter(seen) {
        true => Fate::Answer(404, "404 page not found".into()),
        false => Fate::Pass,
    });
}

#[test]
fn a_foreign_404_fails_a_prune_and_the_next_call_finishes_it() {
    let filters: [Filter; 6] = [
        |it| it.uri.path().ends_with("/poddisruptionbudgets"),
        |it| it.method == Method::DELETE,
        |it| it.uri.path().starts_with("/apis/policy/v1"),
        |it| it.uri.path().starts_with("/apis/policy"),
        |it| it.uri.path().starts_with("/apis"),
        |it| it.method == Method::GET && it.uri.path().contains("/configmaps/applyd-"),
    ];

    thread::scope(|scope| {
        for filter in filters {
            scope.spawn(move || {
                let (warm, proxy) = proxied(&[]);
                warm.apply(BOTH).prune("set").gives(Created);

                answer_404(&proxy, filter);
                for scene in [&warm, &warm.restarted(&[])] {
                    let call = scene.apply(WITHOUT_BUDGET).prune("set");
                    let outcome = call.fails(ErrorKind::Unavailable);
                    assert!(
                        outcome
                            .is_retryable()
                            .results()
                            .all(|it| it.action() != Deleted)
                    );
                }
                assert!(warm.cluster.has(&budget()));

                proxy.rule(|_| Fate::Pass);
                warm.apply(WITHOUT_BUDGET).prune("set").succeeds();
                assert!(!warm.cluster.has(&budget()));
            });
        }
    });
}

#[test]
fn a_foreign_404_fails_a_delete() {
    let filters: [Filter; 2] = [
        |it| it.uri.path().ends_with("/web"),
        |it| it.uri.path().starts_with("/apis/policy"),
    ];
    let (scene, proxy) = proxied(&[]);
    scene.apply(BOTH).gives(Created);

    for filter in filters {
        answer_404(&proxy, filter);
        let cold = scene.restarted(&[]);
        cold.delete(budget())
            .fails(ErrorKind::Unavailable)
            .is_retryable();
    }

    proxy.rule(|_| Fate::Pass);
    scene.delete(budget()).gives(Deleted);
}

#[test]
fn a_foreign_404_does_not_leave_a_kind_without_its_schema() {
    let (scene, proxy) = proxied(&[]);
    let apply = scene.apply(config_map("a", "1"));

    answer_404(&proxy, |it| it.uri.path() == "/openapi/v3/api/v1");
    apply.fails(ErrorKind::Unavailable).is_retryable();

    proxy.rule(|_| Fate::Pass);
    apply.gives(Created);
}

fn patch(scene: &Scene, object: &Value, patch: Patch) -> applyd_harness::Failure {
    let request = PatchRequest {
        object: Some(scene.reference(object)),
        patch: Some(patch),
        field_manager: MANAGER.into(),
        ..Default::default()
    };
    scene.applyd.patch(request).unwrap_err()
}

#[test]
fn a_json_patch_that_a_gateway_answers_for_is_carried_out_once() {
    let deployment = yaml(include_str!(
        "../cases/loss-json-patch-sent-twice/1-deployment.yaml"
    ));
    let append = include_str!("../cases/loss-json-patch-sent-twice/2-patch.yaml");

    for code in [500, 502, 503, 504] {
        let (scene, proxy) = proxied(&[]);
        scene.apply(&deployment).gives(Created);

        proxy.next_writes([Fate::ReplaceReply(code)]);
        let failure = patch(&scene, &deployment, Patch::JsonPatch(append.into()));
        assert!(failure.message.contains("may have landed"), "{failure:?}");

        let pod = &scene.cluster.get(&deployment)["spec"]["template"]["spec"];
        assert_eq!(pod["containers"][0]["args"], json!(["serve", "--verbose"]));
    }
}

#[test]
fn a_merge_patch_is_repeated_only_under_a_resource_version() {
    let (scene, proxy) = proxied(&[]);
    let settings = config_map("a", "0");
    scene.apply(&settings).gives(Created);
    let writes = || proxy.take().iter().filter(|it| it.is_write()).count();
    writes();

    let kinds = [Patch::MergePatch, Patch::StrategicMergePatch];
    for (index, kind) in kinds.into_iter().enumerate() {
        let plain = json!({"data": {"value": format!("plain-{index}")}});
        proxy.next_writes([Fate::ReplaceReply(503)]);
        let failure = patch(&scene, &settings, kind(plain.to_string()));
        failure.is(ErrorKind::Timeout).says("may have landed");
        assert_eq!(writes(), 1);

        let version = &scene.cluster.get(&settings)["metadata"]["resourceVersion"];
        let guarded =
            json!({"metadata": {"resourceVersion": version}, "data": {"value": "guarded"}});
        proxy.next_writes([Fate::ReplaceReply(503)]);
        let failure = patch(&scene, &settings, kind(guarded.to_string()));
        failure.is(ErrorKind::Stale).says("may have landed");
        assert_eq!(writes(), 2);
    }
}

#[test]
fn of_two_resources_of_one_kind_the_one_that_can_be_patched_is_used() {
    let (scene, proxy) = proxied(&[]);
    let mut list = scene.cluster.read("/api/v1").ok();
    let processed =
        json!({"name": "processed", "kind": "ConfigMap", "namespaced": true, "verbs": ["create"]});
    list["resources"]
        .as_array_mut()
        .unwrap()
        .insert(0, processed);
    proxy.rule(move |seen| match seen.uri.path() {
        "/api/v1" => Fate::Answer(200, list.to_string()),
        _ => Fate::Pass,
    });

    scene.apply(config_map("a", "1")).gives(Created);
    assert!(scene.cluster.has(&config_map("a", "1")));
}

#[test]
fn a_credential_plugin_is_run_again_after_a_401_and_only_then() {
    let (mut scene, sandbox, plane) = (scene(), Sandbox::new().unwrap(), ControlPlane::shared());
    let rules = json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "list", "create", "patch"]}]);
    let kubeconfig = plane.user(&scene.namespace, "operator", &rules).unwrap();
    let mut kubeconfig = yaml(&fs::read_to_string(kubeconfig).unwrap());
    let valid = plane
        .service_account_token(&scene.namespace, "operator")
        .unwrap();

    let api_version = "client.authentication.k8s.io/v1";
    let (output, runs) = (sandbox.path("output"), sandbox.path("runs"));
    let script = format!("echo >> {runs:?}; cat {output:?}");
    let exec = json!({"apiVersion": api_version, "command": "sh", "args": ["-c", script]});
    kubeconfig["users"][0]["user"] = json!({"exec": exec});
    let kubeconfig = sandbox.write("kubeconfig", kubeconfig.to_string()).unwrap();

    for (name, expiry) in [("a", Value::Null), ("b", "2999-01-01T00:00:00Z".into())] {
        let print = |token: &str| {
            let status = json!({"token": token, "expirationTimestamp": expiry});
            let credential =
                json!({"apiVersion": api_version, "kind": "ExecCredential", "status": status});
            fs::write(&output, credential.to_string()).unwrap();
        };
        print("revoked");
        scene.applyd = Arc::new(serve().kubeconfig(&kubeconfig).start().unwrap());
        let apply = scene.apply(config_map(name, "1"));
        apply
            .fails(ErrorKind::Forbidden)
            .is_retryable()
            .hides("revoked");

        // Neither does a plugin that fails for a while stop it for good.
        fs::write(&output, "{ revoked").unwrap();
        apply.send().is_retryable().hides("revoked");

        print(&valid);
        apply.gives(Created);
        let before = fs::read(&runs).unwrap();
        scene.apply(config_map(name, "2")).gives(Configured);
        assert_eq!(fs::read(&runs).unwrap(), before);

        // A token that is revoked in use costs no call.
        print("revoked");
        scene.applyd = Arc::new(serve().kubeconfig(&kubeconfig).start().unwrap());
        print(&valid);
        scene.apply(config_map(name, "3")).gives(Configured);
    }
}

/// A TCP relay on loopback whose open connections can go silent, as after a failover.
#[derive(Default)]
struct Relay {
    opened: AtomicUsize,
    /// So many of the first connections pass nothing on.
    silenced: AtomicUsize,
    /// Those of them that applyd has used since.
    tried: AtomicUsize,
}

impl Relay {
    /// Rewrites the kubeconfig to lead through the relay.
    fn before(kubeconfig: &Path) -> Arc<Self> {
        let text = fs::read_to_string(kubeconfig).unwrap();
        let server = &yaml(&text)["clusters"][0]["cluster"]["server"];
        let far = server.as_str().unwrap().replace("http://", "");
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let near = listener.local_addr().unwrap().to_string();
        fs::write(kubeconfig, text.replace(&far, &near)).unwrap();

        let relay = Arc::new(Self::default());
        let shared = relay.clone();
        thread::spawn(move || {
            for near in listener.incoming().map_while(Result::ok) {
                let (relay, far) = (shared.clone(), TcpStream::connect(&far).unwrap());
                thread::spawn(move || relay.carry(near, far));
            }
        });
        relay
    }

    fn carry(&self, mut near: TcpStream, mut far: TcpStream) -> io::Result<()> {
        use io::{Read, Write};

        let index = self.opened.fetch_add(1, Ordering::SeqCst);
        let (mut from, mut to) = (far.try_clone()?, near.try_clone()?);
        thread::spawn(move || io::copy(&mut from, &mut to));

        let mut buffer = [0; 8192];
        loop {
            let count = near.read(&mut buffer)?;
            if count == 0 {
                return Ok(());
            }
            if index < self.silenced.load(Ordering::SeqCst) {
                self.tried.fetch_add(1, Ordering::SeqCst);
                return io::copy(&mut near, &mut io::sink()).map(drop);
            }
            far.write_all(&buffer[..count])?;
        }
    }
}

#[test]
fn after_one_silent_connection_the_rest_of_the_pool_is_not_tried() {
    let (scene, proxy) = proxied(&[]);
    let relay = Relay::before(&scene.kubeconfig);
    let scene = scene.restarted(&["--request-timeout", "5s"]);

    let gate = Gate::new();
    proxy.all_writes(Fate::Hold(gate.clone()));
    thread::scope(|scope| {
        scope.spawn(|| scene.apply(config_maps(8, "1")).gives(Created));
        eventually("eight connections are open", || proxy.held() == 8);
        gate.cancel();
    });

    let opened = relay.opened.load(Ordering::SeqCst);
    relay.silenced.store(opened, Ordering::SeqCst);
    scene.apply(config_map("a", "1")).gives(Created);
    assert_eq!(relay.tried.load(Ordering::SeqCst), 1);
}
