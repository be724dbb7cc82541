//! A database operator's whole life, with one Apply for each reconcile and nothing but a Role.

use crate::prelude::*;

/// What the user asks for.
struct Wish {
    size: &'static str,
    ingress: bool,
    /// Absent once an autoscaler has taken over.
    replicas: Option<u32>,
}

struct Operator {
    scene: Scene<'static>,
    database: Value,
    class: String,
}

impl Operator {
    fn start() -> Self {
        let admin = scene_with_widgets();
        let verbs = ["get", "list", "watch", "create", "patch", "delete"];
        let rules = json!([
            {"apiGroups": [""], "resources": ["services", "persistentvolumeclaims", "secrets", "configmaps"], "verbs": verbs},
            {"apiGroups": ["apps"], "resources": ["statefulsets"], "verbs": verbs},
            {"apiGroups": ["networking.k8s.io"], "resources": ["ingresses"], "verbs": verbs},
            {"apiGroups": [admin.group], "resources": ["widgets", "widgets/status"], "verbs": ["get", "patch"]},
        ]);
        let database = admin.cluster.create("user", &widget(&admin, json!({})));
        Self {
            scene: admin.as_user("operator", &rules),
            database,
            class: expandable_class(&admin),
        }
    }

    fn store(&self, size: &str) -> Value {
        claim("db", size).with_spec(json!({"storageClassName": self.class}))
    }

    fn reconcile(&self, wish: &Wish) -> Call<'_, ApplyRequest> {
        let fresh_password = format!("fake-{}", fastrand::u64(..));
        let status = json!({"spec": null, "status": {"conditions": [{"type": "Applied", "status": "True"}]}});
        let mut manifests = vec![
            manifest(stateful_set("db").with_spec(json!({"replicas": wish.replicas})))
                .rule(".spec.replicas", KeepLive),
            manifest(service("db")),
            manifest(self.store(wish.size)).retain(),
            manifest(login(&fresh_password)).rule(".stringData.password", KeepLive),
            manifest(settings("blue")).rule(".data", Force),
            manifest(widget(&self.scene, json!({})).with(status)).subresource("status"),
        ];
        manifests.extend(wish.ingress.then(|| manifest(ingress())));
        self.scene.apply(manifests).owner(&self.database).prune("")
    }
}

fn ingress() -> Value {
    let backend = json!({"service": {"name": "db", "port": {"name": "web"}}});
    object("networking.k8s.io/v1", "Ingress", "db").with_spec(json!({"defaultBackend": backend}))
}

#[test]
fn the_password_never_changes_and_the_replicas_never_drop() {
    let operator = Operator::start();
    let (scene, cluster) = (&operator.scene, &operator.scene.cluster);
    let mut wish = Wish {
        size: "1Gi",
        ingress: true,
        replicas: Some(3),
    };

    // Creation.
    assert_eq!(operator.reconcile(&wish).succeeds().summary().created, 6);
    bind(scene, &operator.store("1Gi"));
    let password = cluster.get(&login(""))["data"].clone();
    let holds = |outcome: Outcome, replicas: u32| {
        assert_eq!(cluster.get(&login(""))["data"], password, "{outcome}");
        assert_eq!(
            cluster.get(&stateful_set("db"))["spec"]["replicas"],
            replicas,
            "{outcome}"
        );
        outcome
    };

    // Resyncs.
    for _ in 0..3 {
        holds(operator.reconcile(&wish).gives(Unchanged), 3);
    }

    // A resize.
    wish.size = "2Gi";
    holds(operator.reconcile(&wish).succeeds(), 3)
        .has_changes(&[r#".spec.resources.requests.storage: "1Gi" -> "2Gi""#]);

    // A manual edit: our field is put back, and theirs stays.
    cluster.patch(
        "kubectl-edit",
        &settings(""),
        json!({"data": {"colour": "red", "theirs": "1"}}),
    );
    holds(operator.reconcile(&wish).succeeds(), 3)
        .has_changes(&[r#".data.colour: "red" -> "blue""#]);

    // The hand-over of the replicas, before and after the autoscaler first acts.
    wish.replicas = None;
    holds(operator.reconcile(&wish).succeeds(), 3);
    cluster.scale("autoscaler", &stateful_set("db"), 5);
    holds(operator.reconcile(&wish).gives(Unchanged), 5);

    // Ingress off.
    wish.ingress = false;
    holds(operator.reconcile(&wish).succeeds(), 5)
        .of("Ingress/db")
        .is(Deleted);

    // An upgrade from a release that wrote by create and replace, and so owns everything as an Update.
    for object in [stateful_set("db"), login(""), settings("")] {
        let old = cluster
            .get(&object)
            .with_metadata(json!({"annotations": {"retired": "1"}}));
        cluster.delete(&object);
        let as_new = json!({"uid": null, "resourceVersion": null, "managedFields": null});
        let created = cluster.create("OpenAPI-Generator", &old.with_metadata(as_new));
        cluster.replace(
            "OpenAPI-Generator",
            &created.with_metadata(json!({"annotations": {"retired": "2"}})),
        );
    }
    let upgrade = holds(
        operator
            .reconcile(&wish)
            .migrate_from("OpenAPI-Generator")
            .succeeds(),
        5,
    );
    for name in ["StatefulSet/db", "Secret/login", "ConfigMap/settings"] {
        upgrade.of(name).has_change("- .metadata.annotations");
    }
    holds(
        operator
            .reconcile(&wish)
            .migrate_from("OpenAPI-Generator")
            .gives(Unchanged),
        5,
    );

    // Deletion, which the data survives.
    let deletion = operator
        .reconcile(&wish)
        .allow_empty()
        .with(|request| request.manifests.clear());
    assert_eq!(deletion.gives(Deleted).summary().deleted, 4);
    assert!(cluster.list(&settings("")).is_empty());
    assert_alive(scene, &operator.store("2Gi"));
    assert_eq!(
        cluster.get(&operator.store("2Gi"))["metadata"]["ownerReferences"],
        Value::Null
    );
}
