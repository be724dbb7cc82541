//! Watches, pages and the work of controllers. Each scenario runs on a real cluster, then on the fake.

use applyd_harness::{Cluster, ControlPlane, eventually};
use http::Method;
use serde_json::{Value, json};

use crate::served::Served;

fn on_both(namespace: &str, scenario: impl Fn(&Cluster)) {
    let fake = Served::start();
    for cluster in [
        &ControlPlane::shared_with_controllers().admin().unwrap(),
        &fake.cluster,
    ] {
        cluster.create("test", &object("Namespace", namespace, json!({})));
        scenario(&cluster.in_namespace(namespace));
    }
}

fn object(kind: &str, name: &str, mut metadata: Value) -> Value {
    metadata["name"] = name.into();
    json!({"apiVersion": "v1", "kind": kind, "metadata": metadata})
}

fn map(name: &str, metadata: Value) -> Value {
    object("ConfigMap", name, metadata)
}

fn owned(name: &str, owners: &[&Value]) -> Value {
    let reference = |owner: &&Value| {
        let (name, uid) = (&owner["metadata"]["name"], &owner["metadata"]["uid"]);
        json!({"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": uid, "blockOwnerDeletion": true})
    };
    map(
        name,
        json!({"ownerReferences": owners.iter().map(reference).collect::<Value>()}),
    )
}

fn delete(cluster: &Cluster, object: &Value, policy: &str) {
    let options = json!({"propagationPolicy": policy}).to_string().into();
    cluster
        .request(
            Method::DELETE,
            &cluster.path(object),
            "application/json",
            options,
        )
        .unwrap()
        .ok();
}

fn set_finalizers(cluster: &Cluster, object: &Value, finalizers: &[&str]) {
    cluster.patch(
        "test",
        object,
        json!({"metadata": {"finalizers": finalizers}}),
    );
}

fn is_terminating(cluster: &Cluster, object: &Value) -> bool {
    cluster.get(object)["metadata"]["deletionTimestamp"].is_string()
}

fn owner_count(cluster: &Cluster, object: &Value) -> usize {
    cluster.get(object)["metadata"]["ownerReferences"]
        .as_array()
        .map_or(0, Vec::len)
}

#[test]
fn dependents_go_with_their_last_owner() {
    on_both("background", |cluster| {
        let [first, second] =
            ["first", "second"].map(|name| cluster.create("test", &map(name, json!({}))));
        let child = cluster.create("test", &owned("child", &[&first, &second]));
        let grandchild = cluster.create("test", &owned("grandchild", &[&child]));
        delete(cluster, &first, "Background");
        eventually("the child has one owner left", || {
            owner_count(cluster, &child) == 1
        });
        delete(cluster, &second, "Background");
        eventually("the grandchild is gone", || !cluster.has(&grandchild));
        let late = cluster.create("test", &owned("late", &[&first]));
        eventually("a dependent that came too late is gone", || {
            !cluster.has(&late)
        });
    });
}

#[test]
fn an_owner_counts_only_in_the_namespace_and_under_the_kind_and_name_that_its_reference_gives() {
    on_both("misplaced", |cluster| {
        cluster.create("test", &object("Namespace", "misplaced-too", json!({})));
        let elsewhere = cluster.in_namespace("misplaced-too");
        for (name, home, field, value) in [
            ("namespace", &elsewhere, "kind", "ConfigMap"),
            ("kind", cluster, "kind", "Secret"),
            ("name", cluster, "name", "other"),
        ] {
            let owner = cluster.create("test", &map(&format!("{name}-owner"), json!({})));
            let mut child = owned(name, &[&owner]);
            child["metadata"]["ownerReferences"][0][field] = value.into();
            home.create("test", &child);
            eventually(
                &format!("the dependent with the wrong {name} is gone"),
                || !home.has(&child),
            );
            assert!(cluster.has(&owner));
        }
    });
}

#[test]
fn a_dependent_outlives_an_owner_that_cannot_be_looked_for() {
    on_both("unresolved", |cluster| {
        let owner = cluster.create("test", &map("owner", json!({})));
        let mut role = owned("unresolved", &[&owner]);
        (role["apiVersion"], role["kind"]) =
            ("rbac.authorization.k8s.io/v1".into(), "ClusterRole".into());
        let mut unserved = owned("unserved", &[&owner]);
        unserved["metadata"]["ownerReferences"][0]["apiVersion"] = "apps/v1".into();
        let [role, unserved, sentinel] =
            [role, unserved, owned("sentinel", &[&owner])].map(|it| cluster.create("test", &it));
        let last = cluster.create("test", &owned("last", &[&sentinel]));
        delete(cluster, &owner, "Background");
        eventually("the collector has gone through the dependents", || {
            !cluster.has(&last)
        });
        assert!(cluster.has(&role) && cluster.has(&unserved));
    });
}

#[test]
fn orphans_stay_and_lose_their_reference() {
    on_both("orphan", |cluster| {
        let owner = cluster.create("test", &map("owner", json!({})));
        let child = cluster.create("test", &owned("child", &[&owner]));
        // The real collector orphans only the dependents that it has heard of, and hears in order.
        let doomed = cluster.create("test", &map("doomed", json!({})));
        let sentinel = cluster.create("test", &owned("sentinel", &[&doomed]));
        delete(cluster, &doomed, "Background");
        eventually("the collector has caught up", || !cluster.has(&sentinel));
        delete(cluster, &owner, "Orphan");
        eventually("the owner is gone", || !cluster.has(&owner));
        assert_eq!(owner_count(cluster, &child), 0);
    });
}

#[test]
fn a_foreground_deletion_waits_for_a_held_dependent() {
    on_both("foreground", |cluster| {
        let owner = cluster.create("test", &map("owner", json!({})));
        let child = cluster.create("test", &owned("child", &[&owner]));
        set_finalizers(cluster, &child, &["example.com/hold"]);
        delete(cluster, &owner, "Foreground");
        eventually("the child is terminating", || {
            is_terminating(cluster, &child)
        });
        assert!(is_terminating(cluster, &owner));
        set_finalizers(cluster, &child, &[]);
        eventually("the owner is gone", || !cluster.has(&owner));
    });
}

#[test]
fn a_namespace_admits_nothing_while_it_empties() {
    on_both("leaving", |cluster| {
        let held = cluster.create(
            "test",
            &map("held", json!({"finalizers": ["example.com/hold"]})),
        );
        let namespace = object("Namespace", "leaving", json!({}));
        cluster.delete(&namespace);
        eventually("its content is terminating", || {
            is_terminating(cluster, &held)
        });
        let refusal = cluster.try_apply("test", &map("new", json!({})), "");
        assert_eq!(refusal.status, 403);
        assert_eq!(
            refusal.body["details"]["causes"][0]["reason"],
            "NamespaceTerminating"
        );
        set_finalizers(cluster, &held, &[]);
        eventually("the namespace is gone", || !cluster.has(&namespace));
    });
}

#[test]
fn a_definition_takes_its_objects_with_it() {
    on_both("defined", |cluster| {
        let schema = json!({"openAPIV3Schema": {"type": "object"}});
        let definition = json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": "lamps.lifecycles.example.com"},
            "spec": {
                "group": "lifecycles.example.com", "scope": "Namespaced", "names": {"kind": "Lamp", "plural": "lamps"},
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
            },
        });
        cluster.create("test", &definition);
        cluster.wait_until_served(&definition);
        let metadata = json!({"name": "held", "finalizers": ["example.com/hold"]});
        let lamp = json!({"apiVersion": "lifecycles.example.com/v1", "kind": "Lamp", "metadata": metadata});
        cluster.create("test", &lamp);
        cluster.delete(&definition);
        eventually("the object is terminating", || {
            is_terminating(cluster, &lamp)
        });
        assert!(is_terminating(cluster, &definition));
        set_finalizers(cluster, &lamp, &[]);
        eventually("the definition is gone", || !cluster.has(&definition));
    });
}

#[test]
fn a_watch_sees_objects_come_into_its_selectors_and_leave_them() {
    on_both("watched", |cluster| {
        let labelled = |name, tier| map(name, json!({"labels": {"tier": tier}}));
        let first = cluster.apply("test", &labelled("a", "db"));
        cluster.apply("test", &labelled("a", "web"));
        cluster.apply("test", &labelled("b", "web"));
        cluster.patch("test", &first, json!({"data": {"key": "value"}}));
        cluster.apply("test", &labelled("a", "db"));
        let version = first["metadata"]["resourceVersion"].as_str().unwrap();
        let query = format!(
            "labelSelector=tier=web&fieldSelector=metadata.name=a&resourceVersion={version}"
        );
        let events = cluster.read(&format!(
            "/api/v1/namespaces/watched/configmaps?watch=1&timeoutSeconds=3&{query}"
        ));
        let kind = |line| serde_json::from_str::<Value>(line).unwrap()["type"].clone();
        assert_eq!(
            events
                .body
                .as_str()
                .unwrap()
                .lines()
                .map(kind)
                .collect::<Vec<_>>(),
            ["ADDED", "MODIFIED", "DELETED"]
        );
    });
}

#[test]
fn the_older_watch_paths_follow_a_collection_or_one_object() {
    on_both("older", |cluster| {
        let [first, ..] =
            ["a", "b", "c"].map(|name| cluster.create("test", &object("Secret", name, json!({}))));
        let version = first["metadata"]["resourceVersion"].as_str().unwrap();
        let names = |path: &str| {
            let query = format!("timeoutSeconds=2&resourceVersion={version}");
            let body = cluster
                .read(&format!("/api/v1/watch/namespaces/older/{path}?{query}"))
                .ok();
            let text = body
                .as_str()
                .map_or_else(|| body.to_string(), str::to_owned);
            let name = |line| {
                serde_json::from_str::<Value>(line).unwrap()["object"]["metadata"]["name"].clone()
            };
            text.lines().map(name).collect::<Vec<_>>()
        };
        assert_eq!(names("secrets"), ["b", "c"]);
        assert_eq!(names("secrets/c"), ["c"]);
    });
}

#[test]
fn later_pages_show_the_list_as_it_was_at_the_first() {
    on_both("paged", |cluster| {
        let create = |name| cluster.create("test", &object("Secret", name, json!({})));
        let [.., last] = ["a", "b", "d"].map(create);
        let first = cluster
            .read("/api/v1/namespaces/paged/secrets?limit=2")
            .ok();
        assert_eq!(first["metadata"]["remainingItemCount"], 1);
        create("c");
        cluster.delete(&last);
        let token = first["metadata"]["continue"].as_str().unwrap();
        for (query, status) in [("resourceVersion=5", 400), ("resourceVersion=0", 200)] {
            let path = format!("/api/v1/namespaces/paged/secrets?continue={token}&{query}");
            assert_eq!(cluster.read(&path).status, status);
        }
        let second = cluster
            .read(&format!(
                "/api/v1/namespaces/paged/secrets?limit=2&continue={token}"
            ))
            .ok();
        let items = [&first, &second]
            .into_iter()
            .flat_map(|page| page["items"].as_array().unwrap());
        assert_eq!(
            items
                .map(|item| &item["metadata"]["name"])
                .collect::<Vec<_>>(),
            ["a", "b", "d"]
        );
        assert_eq!(second["metadata"]["continue"], Value::Null);
        let version = first["metadata"]["resourceVersion"].as_str().unwrap();
        let again = cluster.read(&format!(
            "/api/v1/namespaces/paged/secrets?limit=3&resourceVersion={version}"
        ));
        assert_eq!(again.ok()["items"][2]["metadata"]["name"], "d");
    });
}
