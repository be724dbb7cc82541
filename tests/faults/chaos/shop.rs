//! The application of the chaos run, and what must hold for it at every moment.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use applyd_api::v1::ResultAction::{Created, Unchanged};
use applyd_api::v1::{ApplyRequest, FieldPolicy, Manifest};
use applyd_harness::{Call, Cluster, ManifestOptions, Scene, eventually, manifest, reference};
use serde_json::{Value, json};

use crate::proxy::{Proxy, Seen};

const RBAC: &str = "rbac.authorization.k8s.io/v1";

/// The kinds that come and go: apiVersion, kind, and the inventory's name for it.
const OPTIONAL: [[&str; 3]; 5] = [
    [RBAC, "ClusterRole", "ClusterRole.rbac.authorization.k8s.io"],
    [RBAC, "Role", "Role.rbac.authorization.k8s.io"],
    [
        "policy/v1",
        "PodDisruptionBudget",
        "PodDisruptionBudget.policy",
    ],
    ["v1", "ConfigMap", "ConfigMap"],
    ["v1", "LimitRange", "LimitRange"],
];
const LASTING: [[&str; 3]; 2] = [
    ["v1", "Secret", "Secret"],
    ["v1", "PersistentVolumeClaim", "PersistentVolumeClaim"],
];

fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

fn claim(name: &str) -> Value {
    let mut claim = object("v1", "PersistentVolumeClaim", name);
    claim["spec"] =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    claim
}

/// Every object of a kind. The items of a list do not say what they are.
fn list(cluster: &Cluster, api_version: &str, kind: &str) -> Vec<Value> {
    let mut items = cluster.list(&object(api_version, kind, ""));
    for item in &mut items {
        (item["apiVersion"], item["kind"]) = (api_version.into(), kind.into());
    }
    items
}

fn set_of(live: &Value) -> &Value {
    &live["metadata"]["labels"]["applyset.kubernetes.io/part-of"]
}

/// One owner and its set.
pub struct Shop {
    cluster: Cluster,
    name: String,
    owner: Value,
    generation: AtomicI64,
    /// Callers from before `owner_generation` do not send it.
    sends_generation: bool,
    /// The retained and the owned claim, and the set's parent, as they were created.
    claims: Vec<Value>,
    parent: Value,
}

impl Shop {
    /// Creates the owner and reconciles it once, in peace.
    pub fn open(scene: &Scene, index: usize) -> Self {
        let (cluster, name) = (scene.cluster.clone(), format!("shop-{index}"));
        let mut owner = object("v1", "ServiceAccount", &name);
        owner["metadata"]["finalizers"] = json!(["example.com/tidy"]);
        let mut shop = Self {
            owner: cluster.create("user", &owner),
            generation: AtomicI64::new(1),
            sends_generation: index.is_multiple_of(2),
            claims: Vec::new(),
            parent: Value::Null,
            cluster,
            name,
        };
        shop.reconcile(scene, 1).gives(Created);

        let claims = ["retained", "owned"].map(|it| claim(&format!("{}-{it}", shop.name)));
        shop.claims = claims.iter().map(|it| shop.cluster.get(it)).collect();
        let is_parent = |map: &Value| {
            let id = &map["metadata"]["labels"]["applyset.kubernetes.io/id"];
            id == set_of(&shop.claims[1]) && map["metadata"]["ownerReferences"].is_array()
        };
        let maps = list(&shop.cluster, "v1", "ConfigMap");
        shop.parent = maps.into_iter().find(is_parent).unwrap();
        shop
    }

    pub fn generation(&self) -> i64 {
        self.generation.load(Relaxed)
    }

    pub fn change_spec(&self) {
        self.generation.fetch_add(1, Relaxed);
    }

    pub fn reconcile<'a>(&self, scene: &'a Scene, generation: i64) -> Call<'a, ApplyRequest> {
        let call = scene
            .apply(self.intent(generation))
            .owner(&self.owner)
            .prune("");
        call.owner_generation(if self.sends_generation { generation } else { 0 })
    }

    /// Each call generates a password. Every other generation changes the immutable Secret, and
    /// every fourth leaves out the owned claim.
    fn intent(&self, generation: i64) -> Vec<Manifest> {
        let mut secret = object("v1", "Secret", &self.name);
        secret["immutable"] = true.into();
        secret["stringData"] = json!({
            "password": format!("{:016x}", fastrand::u64(..)),
            "zone": (generation / 2).to_string(),
        });

        let mut manifests = vec![
            manifest(secret)
                .recreate()
                .rule(".data.password", FieldPolicy::KeepLive),
            manifest(claim(&format!("{}-retained", self.name))).retain(),
        ];
        if generation % 4 != 0 {
            manifests.push(manifest(claim(&format!("{}-owned", self.name))));
        }
        manifests.extend(self.optional_members(generation).iter().map(manifest));
        manifests
    }

    /// Two of the five kinds.
    fn optional_members(&self, generation: i64) -> Vec<Value> {
        let kinds = OPTIONAL
            .iter()
            .cycle()
            .skip(usize::try_from(generation % 5).unwrap());
        kinds
            .take(2)
            .map(|[api_version, kind, _]| object(api_version, kind, &self.name))
            .collect()
    }

    fn check_claims(&self) {
        for created in &self.claims {
            let live = self.cluster.get(created);
            for field in ["uid", "deletionTimestamp", "ownerReferences"] {
                assert_eq!(
                    live["metadata"][field], created["metadata"][field],
                    "{live:#}"
                );
            }
        }
    }

    /// A member that exists before and after the parent is read must be in its inventory.
    fn check_inventory(&self, objects: &[(Value, &str)]) -> usize {
        let parent = self.cluster.get(&self.parent);
        let annotations = &parent["metadata"]["annotations"];
        let kinds = annotations["applyset.kubernetes.io/contains-group-kinds"]
            .as_str()
            .unwrap();
        let members = objects
            .iter()
            .filter(|(live, _)| set_of(live) == set_of(&self.claims[1]));

        for (member, group_kind) in members.clone() {
            if kinds.split(',').any(|kind| kind == *group_kind) {
                continue;
            }
            let now = self.cluster.find(member).unwrap_or_default();
            assert_ne!(
                now["metadata"]["uid"], member["metadata"]["uid"],
                "{member:#} is orphaned by {parent:#}"
            );
        }
        members.count()
    }

    /// Without faults the last call succeeds, leaves just what it asks for, and then writes nothing.
    pub fn assert_converges(&self, scene: &Scene, proxy: &Proxy) {
        if self.generation() % 4 == 0 {
            self.change_spec();
        }
        let generation = self.generation();
        eventually("the last call succeeds", || {
            let outcome = self.reconcile(scene, generation).send();
            if outcome.failure.is_some() {
                outcome.is_retryable();
            }
            outcome.failure.is_none()
        });

        let wanted = self.optional_members(generation);
        for [api_version, kind, _] in OPTIONAL {
            let member = object(api_version, kind, &self.name);
            assert_eq!(
                self.cluster.has(&member),
                wanted.contains(&member),
                "{member}"
            );
        }
        let secret = self.cluster.get(&object("v1", "Secret", &self.name));
        assert_eq!(
            secret["metadata"]["ownerReferences"],
            self.claims[1]["metadata"]["ownerReferences"]
        );

        // An inventory is narrowed once no late create can land, and that may fall on one of these.
        let writes = |_| {
            proxy.take();
            self.reconcile(scene, generation).gives(Unchanged);
            proxy.take().into_iter().filter(Seen::is_write).count()
        };
        assert_eq!((0..2).map(writes).min(), Some(0));
    }
}

/// No claim is lost and no member is orphaned. Gives the number of members.
pub fn check_all(shops: &[Shop]) -> usize {
    shops.iter().for_each(Shop::check_claims);

    let mut objects = Vec::new();
    for [api_version, kind, group_kind] in OPTIONAL.iter().chain(&LASTING) {
        let all = list(&shops[0].cluster, api_version, kind);
        objects.extend(all.into_iter().map(|live| (live, *group_kind)));
    }
    shops
        .iter()
        .map(|shop| shop.check_inventory(&objects))
        .sum()
}

/// Deletes and finalizes the owners. Nothing may remain but the retained claims.
pub fn close_all(scene: &Scene, shops: &[Shop]) {
    for shop in shops {
        scene.cluster.delete(&shop.owner);
        let call = scene.finalize(&shop.owner).allow_data_loss();
        eventually("the finalizer may go", || call.succeeds().summary().ready);
    }

    let kinds = OPTIONAL.iter().chain(&LASTING);
    let all = kinds.flat_map(|[api_version, kind, _]| list(&scene.cluster, api_version, kind));
    let mut left: Vec<_> = all.map(|live| reference(&live).name).collect();
    left.retain(|name| name.starts_with("shop-") || name.starts_with("applyd-"));
    let retained = shops.iter().map(|shop| reference(&shop.claims[0]).name);
    assert_eq!(left, retained.collect::<Vec<_>>());
}
