//! What the fake offers to the authors of tests.

use applyd_fake::smallest_roles;
use applyd_harness::{Cluster, ControlPlane, eventually};
use http::Method;
use serde_json::{Value, json};

use crate::served::{Served, Server};

fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

fn database() -> Value {
    let mut set = object("apps/v1", "StatefulSet", "db");
    set["spec"] = json!({
        "replicas": 2, "selector": {"matchLabels": {"app": "db"}},
        "template": {"metadata": {"labels": {"app": "db"}}, "spec": {"containers": [{"name": "main", "image": "db:1"}]}},
        "volumeClaimTemplates": [{
            "metadata": {"name": "data"},
            "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
        }],
    });
    set
}

/// Answers with the status code of each of an operator's requests.
fn reconcile(cluster: &Cluster) -> Vec<u16> {
    let mut role = object("rbac.authorization.k8s.io/v1", "Role", "db");
    role["rules"] = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]);
    let old = cluster.path(&object("v1", "Secret", "old"));

    let replies = [
        cluster.try_apply("operator", &database(), ""),
        cluster.try_patch(
            "operator",
            &database(),
            "/scale",
            &json!({"spec": {"replicas": 2}}),
        ),
        cluster.try_apply("operator", &role, ""),
        cluster.read("/api/v1/nodes"),
        cluster
            .request(Method::DELETE, &old, "", Vec::new())
            .unwrap(),
    ];
    replies.map(|it| it.status).into()
}

#[test]
fn the_smallest_roles_for_the_rights_that_were_used_are_enough_on_the_real_server() {
    let (fake, namespace) = (Served::start(), "smallest");
    let real = Server::real(ControlPlane::shared());
    for admin in [&fake.cluster, &real.admin] {
        admin.create("test", &object("v1", "Namespace", namespace));
        admin
            .in_namespace(namespace)
            .create("test", &object("v1", "ServiceAccount", "operator"));
    }

    fake.fake.take_rights();
    let replies = reconcile(&fake.cluster.in_namespace(namespace));
    let roles = smallest_roles(namespace, &fake.fake.take_rights());
    assert_eq!(replies, [201, 200, 201, 200, 404]);
    assert_eq!(
        roles[0]["rules"],
        json!([{"apiGroups": [""], "resources": ["nodes"], "verbs": ["list"]}])
    );
    assert_eq!(
        roles[1]["rules"],
        json!([
            {"apiGroups": [""], "resources": ["secrets"], "verbs": ["delete"]},
            {"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]},
            {"apiGroups": ["apps"], "resources": ["statefulsets"], "verbs": ["create", "patch"]},
            {"apiGroups": ["apps"], "resources": ["statefulsets/scale"], "verbs": ["patch"]},
            {"apiGroups": ["rbac.authorization.k8s.io"], "resources": ["roles"], "verbs": ["create", "patch"]},
        ])
    );

    for role in &roles {
        let binding = json!({
            "apiVersion": role["apiVersion"], "kind": format!("{}Binding", role["kind"].as_str().unwrap()),
            "metadata": role["metadata"], "roleRef": {"kind": role["kind"], "name": namespace},
            "subjects": [{"kind": "ServiceAccount", "namespace": namespace, "name": "operator"}],
        });
        real.admin.create("test", role);
        real.admin.create("test", &binding);
    }
    let operator = real
        .as_account(namespace, "operator")
        .in_namespace(namespace);
    eventually("both roles hold", || {
        operator
            .try_apply("operator", &database(), "dryRun=All")
            .status
            == 201
            && operator.read("/api/v1/nodes").status == 200
    });
    assert_eq!(reconcile(&operator), replies);
}

#[test]
fn the_operator_acts_as_an_account_and_the_administrator_stays_one() {
    let served = Served::start();
    let (fake, operator, admin) = (
        &served.fake,
        &served.cluster,
        served.server().with_token("unused"),
    );
    assert!(fake.act_as("default", "operator").is_err());
    admin.create("test", &object("v1", "ServiceAccount", "operator"));

    fake.act_as("default", "operator").unwrap();
    assert_eq!(reconcile(operator), [403; 5]);
    assert_eq!(reconcile(&admin), [201, 200, 201, 200, 404]);
    assert_eq!(fake.take_rights(), []);

    fake.reset();
    assert_eq!(reconcile(operator), [201, 200, 201, 200, 404]);
}

#[test]
fn the_writes_are_those_that_clients_have_made() {
    let Served { fake, cluster, .. } = &Served::start();
    let writes = || {
        let records = fake.take_writes().records.into_iter();
        Vec::from_iter(records.map(|it| {
            format!(
                "{} {}/{} {}",
                it.verb, it.object.kind, it.subresource, it.changed
            )
        }))
    };
    fake.set_auto_ready(true);

    reconcile(cluster);
    assert_eq!(
        writes(),
        [
            "patch StatefulSet/ true",
            "patch StatefulSet/scale false",
            "patch Role/ true"
        ]
    );

    cluster
        .try_apply("operator", &object("v1", "ConfigMap", "a"), "dryRun=All")
        .ok();
    cluster.delete(&database());
    assert_eq!(writes(), ["delete StatefulSet/ true"]);
    assert_eq!(writes(), [""; 0]);
}

#[test]
fn a_restore_brings_back_objects_kinds_and_addresses() {
    let Served { fake, cluster, .. } = &Served::start();
    let crd = applyd_manifest::read_value(
        include_str!("../../examples/site/crd.yaml"),
        Default::default(),
    )
    .unwrap();
    let (kept, later) = (
        object("v1", "ConfigMap", "kept"),
        object("v1", "ConfigMap", "later"),
    );
    let mut service = object("v1", "Service", "web");
    service["spec"] = json!({"clusterIP": "10.96.0.9", "ports": [{"port": 80}]});
    let before = [&crd, &kept, &service].map(|it| cluster.create("test", it));

    fake.snapshot("ready");
    fake.reset();
    cluster.create("test", &later);
    fake.restore("ready").unwrap();

    for object in &before {
        assert_eq!(
            cluster.get(object)["metadata"]["uid"],
            object["metadata"]["uid"]
        );
    }
    assert!(!cluster.has(&later));
    assert_eq!(cluster.read("/apis/example.com/v1/sites").status, 200);
    service["metadata"]["name"] = "other".into();
    assert_eq!(cluster.try_apply("test", &service, "").status, 422);

    let version = cluster.get(&kept)["metadata"]["resourceVersion"].take();
    fake.restore("ready").unwrap();
    assert_eq!(cluster.get(&kept)["metadata"]["resourceVersion"], version);
    assert!(fake.restore("other").is_err());
}

#[test]
fn in_its_mode_workloads_become_ready_jobs_complete_and_claims_bind() {
    let Served { fake, cluster, .. } = &Served::start();
    let mut job = object("batch/v1", "Job", "migrate");
    job["spec"] = json!({"suspend": true, "template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]}}});
    cluster.create("test", &database());
    assert_eq!(
        cluster.get(&database())["status"]["readyReplicas"],
        Value::Null
    );

    fake.set_auto_ready(true);
    cluster.scale("test", &database(), 3);
    assert_eq!(cluster.get(&database())["status"]["readyReplicas"], 3);
    assert_eq!(
        cluster.get(&object("v1", "PersistentVolumeClaim", "data-db-2"))["status"]["phase"],
        "Bound"
    );

    cluster.create("test", &job);
    assert_eq!(cluster.get(&job)["status"], json!({}));
    cluster.patch("test", &job, json!({"spec": {"suspend": false}}));
    assert_eq!(cluster.get(&job)["status"]["succeeded"], 1);
}
