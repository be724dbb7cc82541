//! A namespace of Pages, and the check that they have been reconciled.

use std::{collections::HashMap, ops::Range, path::PathBuf};

use anyhow::{Context, Result, ensure};
use applyd_harness::{Applyd, Cluster, Serve};
use serde_json::{Value, json};

use crate::{
    Bench,
    measure::in_parallel,
    page_manifests::{children, definition, page},
    peers::connect,
    requests::Counter,
    streams::DirectWatch,
};

const ACCOUNT: &str = "operator";

/// A namespace, and an account that has only a Role in it.
pub struct Pages<'a> {
    bench: &'a Bench,
    pub namespace: String,
    /// The account's. Its requests are those that are counted.
    pub kubeconfig: PathBuf,
    pub admin: Cluster,
}

impl<'a> Pages<'a> {
    pub fn new(bench: &'a Bench) -> Result<Self> {
        let (admin, crd) = (bench.plane.admin()?, definition());
        admin.apply("user", &crd);
        admin.wait_until_served(&crd);

        let namespace = bench.namespace()?;
        let groups = ["", "apps", "networking.k8s.io", "example.com"];
        let rules = json!([{"apiGroups": groups, "resources": ["*"], "verbs": ["*"]}]);
        Ok(Self {
            bench,
            kubeconfig: bench.plane.user(&namespace, ACCOUNT, &rules)?,
            admin: admin.in_namespace(&namespace),
            namespace,
        })
    }

    /// Starts an applyd under the account.
    pub fn serve(&self) -> Result<Applyd> {
        Serve::new(&self.bench.options.applyd)?
            .kubeconfig(&self.kubeconfig)
            .start()
    }

    /// Counts the account's requests from now on.
    pub fn count_requests(&self) -> Result<Counter> {
        let user = format!("system:serviceaccount:{}:{ACCOUNT}", self.namespace);
        Counter::start(&self.bench.plane, user)
    }

    /// The administrator's watch of one resource, from now on.
    pub fn watch(&self, group: &str, resource: &str) -> Result<DirectWatch> {
        let path = format!("{group}/namespaces/{}/{resource}", self.namespace);
        let list = self.admin.read(&format!("{path}?limit=1")).ok();
        let version = list["metadata"]["resourceVersion"].as_str();
        let client = connect(&self.bench.plane.kubeconfig())?;
        DirectWatch::open(client, &path, version.context("the list has no version")?)
    }

    pub fn create(&self, indexes: Range<usize>) -> Result<Vec<Value>> {
        let indexes: Vec<usize> = indexes.collect();
        in_parallel(&indexes, |&index| {
            Ok(self.admin.create("user", &page(&self.namespace, index)))
        })
    }

    pub fn count_ready(&self) -> usize {
        let is_ready = |page: &&Value| {
            let condition = &page["status"]["conditions"][0];
            condition["type"] == "Ready" && condition["status"] == "True"
        };
        self.list().iter().filter(is_ready).count()
    }

    /// Fails unless there are so many Pages, and each is ready and owns the children that it should.
    /// Gives the resourceVersions of all these objects.
    pub fn verify(&self, count: usize) -> Result<Vec<Value>> {
        let (pages, ready) = (self.list(), self.count_ready());
        ensure!(
            pages.len() == count && ready == count,
            "{ready} of {} Pages are ready, and there should be {count}",
            pages.len()
        );

        let mut live = HashMap::new();
        for like in children(&page(&self.namespace, 0)) {
            for child in self.admin.list(&like) {
                live.insert(kind_and_name(&like, &child), child);
            }
        }

        let version = |object: &Value| object["metadata"]["resourceVersion"].clone();
        let mut versions = Vec::new();
        for page in &pages {
            versions.push(version(page));
            for wanted in children(page) {
                let name = kind_and_name(&wanted, &wanted);
                let child = live.get(&name).with_context(|| format!("no {name}"))?;
                ensure!(is_child(child, &wanted, page), "{name} is wrong: {child}");
                versions.push(version(child));
            }
        }
        Ok(versions)
    }

    fn list(&self) -> Vec<Value> {
        self.admin.list(&page(&self.namespace, 0))
    }
}

/// The items of a list have no kind of their own.
fn kind_and_name(like: &Value, object: &Value) -> String {
    format!("{} {}", like["kind"], object["metadata"]["name"])
}

fn is_child(live: &Value, wanted: &Value, page: &Value) -> bool {
    let is_owned = live["metadata"]["ownerReferences"][0]["uid"] == page["metadata"]["uid"];
    let lacks_password = wanted["kind"] == "Secret" && live["data"]["password"].is_null();
    let has_content = ["metadata", "data", "spec"]
        .iter()
        .all(|key| contains(&live[key], &wanted[key]));

    is_owned && has_content && !lacks_password
}

/// Whether `live` is `wanted`, with any further fields that the API server or a writer has added.
fn contains(live: &Value, wanted: &Value) -> bool {
    match (live, wanted) {
        (_, Value::Null) => true,
        (_, Value::Object(fields)) => fields
            .iter()
            .all(|(key, field)| contains(&live[key], field)),
        (Value::Array(live), Value::Array(wanted)) => {
            live.len() == wanted.len()
                && (live.iter().zip(wanted)).all(|(live, wanted)| contains(live, wanted))
        }
        _ => live == wanted,
    }
}
