//! The roles that `applyd rbac` prints are enough for an operator's whole life, and that uses all of them.

use std::collections::BTreeSet;

use applyd_api::v1::TakeOver;

use crate::cli::rbac::roles;
use crate::lifecycle::*;
use crate::prelude::*;

const FORMER: &str = "former";
const FINALIZER: &str = "example.com/cleanup";

/// A verb and a resource.
type Right = (String, String);

/// A scene whose applyd has nothing but these roles.
fn as_holder<'a>(admin: &Scene<'a>, name: &str, roles: &[Value]) -> Scene<'a> {
    let [cluster_role, role] = roles else {
        panic!("{roles:#?}");
    };
    let binding = object(RBAC, "ClusterRoleBinding", name).with(json!({
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": admin.namespace}],
    }));

    let named = cluster_role.with_metadata(json!({"name": name}));
    admin.cluster.create("harness", &named);
    let scene = admin.as_user(name, &role["rules"]);

    admin.cluster.create("harness", &binding);
    eventually("the ClusterRole takes effect", || {
        let probe = scene.apply(priority_class(admin)).dry_run().send();
        probe.failure.is_none()
    });
    scene
}

fn granted(roles: &[Value]) -> BTreeSet<Right> {
    let texts = |list: &Value| {
        Vec::from_iter(
            list.as_array()
                .unwrap()
                .iter()
                .map(|it| it.as_str().unwrap().to_owned()),
        )
    };
    let mut rights = BTreeSet::new();

    for rule in roles.iter().flat_map(|it| it["rules"].as_array().unwrap()) {
        for resource in texts(&rule["resources"]) {
            rights.extend(
                texts(&rule["verbs"])
                    .into_iter()
                    .map(|verb| (verb, resource.clone())),
            );
        }
    }
    rights
}

/// What the API server has recorded of the user's requests in a namespace, or for a cluster-scoped object.
fn used(scene: &Scene, user: &str) -> BTreeSet<Right> {
    let user = format!("system:serviceaccount:{}:{user}", scene.namespace);
    let mut events = scene.plane.unwrap().audit().unwrap();
    // The harness asks for the user's rules, to see that they have taken effect.
    events.retain(|event| event.user == user && !event.uri.contains("selfsubject"));

    let right = |event: &AuditEvent| {
        let path = event.uri.split('?').next()?;
        let (_, rest) = path.split_once("/v1/")?;
        let rest = rest
            .strip_prefix(&format!("namespaces/{}/", scene.namespace))
            .unwrap_or(rest);

        let resource = match rest.split('/').collect::<Vec<_>>()[..] {
            [resource, _, part] => format!("{resource}/{part}"),
            [resource, ..] => resource.to_owned(),
            [] => return None,
        };
        Some((event.verb.clone(), resource))
    };
    events.iter().filter_map(right).collect()
}

/// The operator's objects. Each has its options as annotations, which `applyd rbac` reads too.
fn objects(scene: &Scene, version: u32) -> Vec<Value> {
    let data = claim("data", &format!("{version}Gi"));
    let data = data.with_spec(json!({"storageClassName": scene.namespace}));

    vec![
        settings(&format!("colour {version}")),
        login("first")
            .annotated("applyd.io/keep-live", ".data.password")
            .annotated("applyd.io/retain", "true"),
        stateful_set("db")
            .with_spec(json!({"volumeClaimTemplates": [data]}))
            .annotated("applyd.io/grow-claims", "true"),
        job("migrate")
            .at_version(version)
            .annotated("applyd.io/run-once", "true"),
        deployment("web").annotated("applyd.io/restart-on", "ConfigMap/settings"),
        priority_class(scene),
    ]
}

fn print_roles(admin: &Scene, flags: &str) -> Vec<Value> {
    let files = objects(admin, 1)
        .into_iter()
        .map(|it| format!("---\n{it}\n"));
    let folder = Sandbox::new().unwrap();
    let crd = folder
        .write("crd.json", widget_crd(admin).to_string())
        .unwrap();

    let flags = format!(
        "-n {} --owner {} --prune --record-events --watch --status --finalizer {FINALIZER} \
         --block-owner-deletion --take-over {FORMER} --take-over-kind Service {flags}",
        admin.namespace,
        crd.display(),
    );
    roles(String::from_iter(files), &flags)
}

fn reconcile<'a>(scene: &'a Scene, owner: &Value, version: u32) -> Call<'a, ApplyRequest> {
    let call = scene.apply(objects(scene, version)).owner(owner).prune("");

    call.force().record_events().with(|it| {
        it.finalizer = FINALIZER.into();
        it.block_owner_deletion = true;
        it.take_over = Some(TakeOver {
            managers: vec![FORMER.into()],
            kinds: vec!["Service".into()],
        });
    })
}

/// The claim of the database's one pod, with a volume that it can keep.
fn bound_claim(scene: &Scene) -> Value {
    let class = json!({"storageClassName": scene.namespace});
    let volume = object("v1", "PersistentVolume", "disk").with_spec(class.with(json!({
        "capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/a"},
    })));
    let data = claim("data-db-0", "1Gi").with_spec(class.with(json!({"volumeName": "disk"})));

    scene.cluster.create("admin", &volume);
    scene.cluster.create("controller", &data);
    await_expandable(scene, &data);
    data
}

/// From a former operator's objects, through an upgrade, to the owner's deletion.
fn live(scene: &Scene) {
    let cluster = &scene.cluster;
    let owner = cluster.create("user", &widget(scene, json!({"size": 1})));
    for object in [login("old"), service("old"), deployment("web")] {
        cluster.create(FORMER, &object.with_metadata(controlled_by(&owner)));
    }

    let data = bound_claim(scene);

    let mut watch = scene.watch_with(|it| {
        it.namespaces = vec![scene.namespace.clone()];
        it.owner_kind = format!("Widget.{}", scene.group);
    });
    let settled = |version| {
        let outcome = settle(&reconcile(scene, &owner, version));
        assert_eq!(outcome.summary().warnings, [""; 0]);

        let status = scene.apply(status_of(&owner, "Up")).owner(&owner);
        status.force().succeeds();
        outcome
    };

    assert!(settled(1).summary().watched);
    assert!(!cluster.has(&service("old")));
    repaint(scene, "red");
    watch.trigger();

    settled(2);
    assert_eq!(
        cluster.get(&data)["spec"]["resources"]["requests"]["storage"],
        "2Gi"
    );

    cluster.delete(&owner);
    let finalize = scene.finalize(&owner);
    let finalize = finalize.with(|it| it.finalizer = FINALIZER.into());
    until_ready(|| finalize.succeeds());
    assert!(!cluster.has(&owner) && !cluster.has(&priority_class(scene)));
}

#[test]
fn on_a_cluster_that_checks_owner_references_as_openshift_does() {
    let plugin = "--enable-admission-plugins=OwnerReferencesPermissionEnforcement";
    let options = PlaneOptions {
        controllers: true,
        api_server_flags: vec![plugin.into()],
    };
    let plane = ControlPlane::start(&options).unwrap();
    let admin = Scene::real(crate::APPLYD, &plane);
    install(&admin, &widget_crd(&admin));
    expandable_class(&admin);

    let (plain, roles) = (print_roles(&admin, ""), print_roles(&admin, "--openshift"));
    let operator = as_holder(&admin, "operator", &roles);
    live(&operator);

    // An apply that creates is recorded as a patch, and the plugin's question not at all.
    let (granted, used) = (granted(&roles), used(&admin, "operator"));
    let is_used = |(verb, resource): &&Right| {
        let verb = if verb == "create" { "patch" } else { verb };
        used.contains(&(verb.to_owned(), resource.clone()))
    };
    let unused = Vec::from_iter(granted.iter().filter(|it| !is_used(it)));
    assert_eq!(
        unused,
        [&("update".to_owned(), "widgets/finalizers".to_owned())]
    );
    let missing = Vec::from_iter(used.difference(&granted));
    assert!(missing.is_empty(), "{missing:?}");

    let owner = admin
        .cluster
        .create("user", &widget(&admin, json!({"size": 1})));
    let lacking = as_holder(&admin, "lacking", &plain);
    let call = lacking.apply(note("a")).owner(&owner);
    call.with(|it| it.block_owner_deletion = true)
        .fails(Forbidden);
}
