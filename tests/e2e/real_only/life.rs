//! A database with its application, taken through its life by repeating one Apply.

use applyd_api::v1::Manifest;

use super::node::Node;
use crate::prelude::*;

#[derive(Clone, Copy)]
struct Spec {
    schema: &'static str,
    web: (&'static str, &'static str),
    size: &'static str,
}

/// The whole operator.
fn manifests(spec: Spec, class: &str) -> Vec<Manifest> {
    let image = |tag| json!({"image": format!("example.invalid/app:{tag}")});
    let data = claim("data", spec.size).with_spec(json!({"storageClassName": class}));

    let database = stateful_set("db").with_spec(json!({"volumeClaimTemplates": [data]}));
    let migration = job("migrate").with_container(image(spec.schema));
    let migration = migration.with_spec(json!({"ttlSecondsAfterFinished": 0, "backoffLimit": 0}));
    let web = deployment(spec.web.0).with_container(image(spec.web.1));

    vec![
        manifest(web)
            .after("Job/migrate")
            .restart_on("Secret/login"),
        manifest(migration).after("StatefulSet/db").run_once(),
        manifest(database).grow_claims(),
        manifest(login("generated")).rule(".data.password", KeepLive),
    ]
}

struct Operator<'a> {
    scene: Scene<'a>,
    tap: Tap,
    owner: Value,
}

impl Operator<'_> {
    fn reconcile(&self, spec: Spec) -> Outcome {
        let call = self.scene.apply(manifests(spec, &self.scene.namespace));
        call.owner(&self.owner)
            .prune("")
            .when_ready()
            .record_events()
            .succeeds()
    }

    /// Reconciles until the condition has this reason. One more call then writes nothing.
    #[track_caller]
    fn settle(&self, spec: Spec, reason: &str) -> Outcome {
        eventually("the reconcile has settled", || {
            self.reconcile(spec)
                .summary()
                .condition
                .as_ref()
                .unwrap()
                .reason
                == reason
        });

        self.tap.take();
        let outcome = self.reconcile(spec);
        assert_eq!(self.tap.take_writes(), [""; 0], "{outcome}");
        outcome
    }
}

#[test]
fn one_repeated_apply_is_the_whole_life_of_a_database() {
    let base = scene_with_controllers();
    let (cluster, node) = (&base.cluster, Node::start(&base.cluster));
    expandable_class(&base);
    let owner = new_owner(&base, "shop");
    let start_applyd = || {
        let (scene, tap) = base.tapped();
        Operator {
            scene,
            tap,
            owner: owner.clone(),
        }
    };

    let operator = start_applyd();
    let mut spec = Spec {
        schema: "1",
        web: ("web", "1"),
        size: "1Gi",
    };
    operator.settle(spec, "Ready");
    assert_eq!(node.take_started(), ["db:1", "migrate:1", "web:1"]);

    eventually("the TTL has removed the Job", || {
        !cluster.has(&job("migrate"))
    });
    let operator = start_applyd();
    operator.settle(spec, "Ready");
    assert_eq!(node.take_started(), [""; 0]);

    (spec.schema, spec.web) = ("2", ("web", "2"));
    operator.settle(spec, "Ready");
    assert_eq!(node.take_started(), ["migrate:2", "web:2"]);

    cluster.patch(
        "admin",
        &login("any"),
        json!({"data": {"password": base64("rotated")}}),
    );
    operator.settle(spec, "Ready");
    assert_eq!(node.take_started(), ["web:2"]);

    let (pod, data) = (object("v1", "Pod", "db-0"), claim("data-db-0", "2Gi"));
    let before = cluster.get(&pod);
    spec.size = "2Gi";
    operator.settle(spec, "Ready");
    let (after, database) = (cluster.get(&pod), cluster.get(&stateful_set("db")));
    assert_eq!(
        cluster.get(&data)["spec"]["resources"],
        data["spec"]["resources"]
    );
    assert_eq!(after.uid(), before.uid());
    assert_eq!(
        after["metadata"]["ownerReferences"][0]["uid"],
        database.uid()
    );
    assert_eq!(
        database["metadata"]["ownerReferences"],
        controlled_by(&owner)["ownerReferences"]
    );
    assert_eq!(node.take_started(), [""; 0]);

    spec.web = ("site", "slow");
    operator
        .settle(spec, "Progressing")
        .of("Deployment/web")
        .waits_for("site");
    assert_alive(&base, &deployment("web"));
    spec.web = ("site", "2");
    operator.settle(spec, "Ready");
    assert_eq!(names_of(&base, &deployment("any")), ["site"]);
    assert_eq!(node.take_started(), ["site:2"]);

    (spec.schema, spec.web) = ("broken", ("site", "3"));
    let stopped = operator.settle(spec, "Failed");
    stopped.has_condition("Failed", "migrate: Failed is True: BackoffLimitExceeded");
    stopped.of("Deployment/site").waits_for("migrate");
    assert_eq!(node.take_started(), ["migrate:broken"]);

    spec.schema = "3";
    operator.settle(spec, "Ready");
    assert_eq!(node.take_started(), ["migrate:3", "site:3"]);
}
