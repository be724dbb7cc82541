//! Watch under real rights, real controllers, and a server that restarts.

use applyd_api::v1::WatchState;

use crate::prelude::*;

const ALL: [&str; 6] = ["get", "list", "watch", "create", "patch", "delete"];
const RBAC: &str = "rbac.authorization.k8s.io/v1";

fn rule(resource: &str, verbs: &[&str]) -> Value {
    json!({"apiGroups": [""], "resources": [resource], "verbs": verbs})
}

#[test]
fn a_namespaced_role_is_enough_with_or_without_a_scope() {
    let admin = scene();
    let owner = new_owner(&admin, "owner");
    let rules = json!([rule("configmaps", &ALL), rule("services", &ALL)]);

    for (user, is_scoped) in [("scoped", true), ("unscoped", false)] {
        let scene = admin.as_user(user, &rules);
        let call = scene
            .apply([note(user), service(user)])
            .owner(&owner)
            .prune(user)
            .by(user);
        call.gives(Created);

        let mut watch = scene.watch_with(|it| {
            it.field_manager = user.into();
            it.namespaces.truncate(usize::from(is_scoped));
        });
        assert_eq!(watch.line(), "owner: resync");
        assert!(
            call.gives(Unchanged)
                .has_basis(Remembered)
                .summary()
                .watched
        );

        scene.cluster.delete(&service(user));
        assert_eq!(watch.line(), format!("owner: Service {user} deleted"));
        call.succeeds();
    }
}

#[test]
fn without_the_right_to_watch_a_kind_its_drift_is_repaired_by_the_next_call() {
    let no_watch = ["get", "list", "create", "patch", "delete"];
    let rules = json!([rule("configmaps", &ALL), rule("services", &no_watch)]);
    let (scene, tap) = scene().as_user("operator", &rules).tapped();
    let mut watch = scene.watch();
    let call = scene
        .apply([settings("blue"), service("shop")])
        .prune("shop")
        .force();
    assert!(!call.gives(Created).summary().watched);

    let health = watch.health(|it| it.kinds.iter().any(|it| it.kind == "Service"));
    let forbidden = &health.kinds[0];
    assert_eq!(
        (&*forbidden.kind, forbidden.state()),
        ("Service", WatchState::Forbidden)
    );
    assert!(
        health.healthy && forbidden.reason.contains("watch"),
        "{health:?}"
    );

    prove(&call);
    tap.take();
    call.gives(Unchanged);
    assert_eq!(tap.take_lines(), ["list services"]);

    scene.cluster.delete(&service("shop"));
    call.succeeds().of("Service/shop").is(Created);
    repaint(&scene, "red");
    assert_eq!(
        watch.line(),
        "shop: ConfigMap settings drifted at .data.colour by editor"
    );
}

#[test]
fn a_restart_of_the_api_server_loses_no_trigger() {
    let mut plane = ControlPlane::start(&Default::default()).unwrap();
    let cluster = plane.admin().unwrap().in_namespace("default");
    let applyd = Serve::new(crate::APPLYD)
        .unwrap()
        .kubeconfig(&plane.kubeconfig())
        .start()
        .unwrap();
    let request = applyd_api::v1::WatchRequest {
        field_manager: MANAGER.into(),
        ..Default::default()
    };
    let mut watch = Listener::open(&applyd, request).unwrap();
    for name in ["before", "after", "same"] {
        let request = ApplyRequest {
            manifests: vec![manifest(note(name))],
            field_manager: MANAGER.into(),
            namespace: "default".into(),
            ..Default::default()
        };
        Call::new(&applyd, request).prune(name).gives(Created);
    }

    // applyd is frozen, so it sees neither change as an event.
    applyd.process.signal("STOP").unwrap();
    plane.stop_api_server();
    plane.restart_api_server().unwrap();
    cluster.delete(&note("before"));
    plane.stop_api_server();
    plane.restart_api_server().unwrap();
    cluster.patch(
        "editor",
        &note("after"),
        json!({"data": {"text": "changed"}}),
    );
    applyd.process.signal("CONT").unwrap();

    let mut lines = [watch.line(), watch.line()];
    lines.sort();
    assert_eq!(
        lines,
        [
            "after: ConfigMap after drifted at .data.text by editor",
            "before: ConfigMap before deleted"
        ]
    );
    cluster.delete(&note("same"));
    assert_eq!(watch.line(), "same: ConfigMap same deleted");
}

#[test]
fn a_right_to_all_namespaces_that_comes_late_is_taken_up() {
    let admin = scene();
    let (manager, other) = (&admin.namespace, format!("{}-other", admin.namespace));
    admin.cluster.create("admin", &namespace(&other));
    let far = admin.apply(note("far")).prune("far").by(manager);
    far.with(|it| it.namespace.clone_from(&other)).succeeds();

    let rules = json!([rule("configmaps", &ALL)]);
    let scene = admin.as_user("late", &rules);
    let mut watch = scene.watch_with(|it| {
        it.field_manager.clone_from(manager);
        it.namespaces.clear();
    });

    let role = json!({"apiVersion": RBAC, "kind": "ClusterRole", "metadata": {"name": manager}, "rules": rules});
    let binding = json!({
        "apiVersion": RBAC, "kind": "ClusterRoleBinding", "metadata": {"name": manager},
        "roleRef": {"kind": "ClusterRole", "name": manager},
        "subjects": [{"kind": "ServiceAccount", "namespace": admin.namespace, "name": "late"}],
    });
    admin.cluster.create("admin", &role);
    admin.cluster.create("admin", &binding);
    assert_eq!(watch.line(), "far: resync");
}
