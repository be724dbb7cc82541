//! An ApplySet (KEP-3659): its identity, and the inventory in its parent.
//!
//! Clusters hold what this file writes. The name, the id, the keys and the
//! manager must stay as they are, or every existing set is orphaned.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_merge::Path;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::address::{Address, Collection, Resource};
use crate::error::failure;
use crate::identity::{Kind, Name, is_dns_name};
use crate::live::Live;
use crate::object::Object;
use crate::owner::Owner;
use crate::precondition::ONLY_IF_ABSENT;
use crate::write;

/// The label that puts an object in a set.
pub const PART_OF: &str = "applyset.kubernetes.io/part-of";
/// The field manager of a set's parent.
pub const PARENT_MANAGER: &str = "applyd-applyset";

const ID: &str = "applyset.kubernetes.io/id";
const TOOLING: &str = "applyset.kubernetes.io/tooling";
const KINDS: &str = "applyset.kubernetes.io/contains-group-kinds";
const NAMESPACES: &str = "applyset.kubernetes.io/additional-namespaces";
/// The version is that of this format, not of the program.
const FORMAT: &str = "applyd/v1";

pub(crate) fn set_label() -> Path {
    Path::fields(["metadata", "labels", PART_OF])
}

/// The id of the set that an object's label puts it in.
pub(crate) fn set_of(object: &Value) -> Option<&str> {
    object["metadata"]["labels"][PART_OF].as_str()
}

/// Where a set's members may be.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inventory {
    /// Groups and kinds.
    pub kinds: BTreeSet<(String, String)>,
    /// Beside the parent's own.
    pub namespaces: BTreeSet<String>,
}

impl Inventory {
    /// Whether no member can be anywhere.
    pub fn is_empty(&self) -> bool {
        self.kinds.is_empty()
    }

    /// Where the members of either may be.
    pub fn union(&self, other: &Self) -> Self {
        Self {
            kinds: &self.kinds | &other.kinds,
            namespaces: &self.namespaces | &other.namespaces,
        }
    }
}

/// The objects that one manager applies for one owner and set name.
#[derive(Clone, Debug)]
pub struct ApplySet {
    id: String,
    parent: Address,
    /// What tells people whose set it is.
    description: Value,
    owner_reference: Option<Value>,
}

impl ApplySet {
    /// The parent is in the owner's namespace, or else in `namespace`.
    pub fn new(owner: Option<&Owner>, manager: &str, set_name: &str, namespace: &str) -> Self {
        let namespace = match owner.map(Owner::namespace) {
            None | Some("") => namespace,
            Some(owners) => owners,
        };
        let name = parent_name(owner, manager, set_name);
        let hash = Sha256::digest(format!("{name}.{namespace}.ConfigMap."));
        let owner_text = owner.map(|owner| owner.name.to_string());

        Self {
            id: format!("applyset-{}-v1", URL_SAFE_NO_PAD.encode(hash)),
            parent: config_maps(namespace).address(&name),
            description: json!({
                "owner": owner_text.unwrap_or_default(),
                "fieldManager": manager,
                "setName": set_name,
            }),
            owner_reference: owner.map(Owner::reference),
        }
    }

    /// The value of its members' label.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The label selector for its members.
    pub fn selector(&self) -> String {
        format!("{PART_OF}={}", self.id)
    }

    /// The ConfigMap that holds its inventory. That is never the owner
    /// itself, whose next replace would wipe it.
    pub fn parent(&self) -> &Address {
        &self.parent
    }

    /// The namespace of the parent.
    pub fn namespace(&self) -> &str {
        &self.parent.collection.namespace
    }

    /// Widens `inventory` to hold this object.
    pub(crate) fn include(&self, inventory: &mut Inventory, object: &Name) {
        let Name {
            kind, namespace, ..
        } = object;

        inventory
            .kinds
            .insert((kind.group.clone(), kind.name.clone()));
        if !namespace.is_empty() && namespace != self.namespace() {
            inventory.namespaces.insert(namespace.clone());
        }
    }

    /// Whether `inventory` says that members may be in this collection.
    pub fn covers(&self, inventory: &Inventory, collection: &Collection) -> bool {
        let (kind, namespace) = (&collection.resource.kind, &collection.namespace);
        let has_namespace = namespace.is_empty()
            || namespace == self.namespace()
            || inventory.namespaces.contains(namespace);

        has_namespace
            && inventory
                .kinds
                .contains(&(kind.group.clone(), kind.name.clone()))
    }

    /// The inventory in `parent`, which is empty if there is none.
    pub fn read(&self, parent: Option<&Live>) -> Result<Inventory, ApplyError> {
        let Some(parent) = parent else {
            return Ok(Inventory::default());
        };

        let annotations = &parent["metadata"]["annotations"];
        if parent["metadata"]["labels"][ID] != self.id || annotations[TOOLING] != FORMAT {
            let message = format!(
                "{} should hold the set's inventory, but is not marked so",
                self.parent.to_name()
            );
            return Err(failure(ErrorKind::NotOwned, message));
        }

        let entries = |key: &str| {
            let entries = annotations[key].text().split(',');
            entries.filter(|entry| is_dns_name(&entry.to_lowercase()))
        };
        let group_kind = |entry: &str| {
            let (kind, group) = entry.split_once('.').unwrap_or((entry, ""));
            (group.to_owned(), kind.to_owned())
        };
        Ok(Inventory {
            kinds: entries(KINDS).map(group_kind).collect(),
            namespaces: entries(NAMESPACES).map(str::to_owned).collect(),
        })
    }

    /// The write that makes `parent` say `inventory`, on condition that it is
    /// as it was last seen. None if it already does.
    pub fn record(&self, parent: Option<&Live>, inventory: &Inventory) -> Option<write::Apply<'_>> {
        if parent.is_some_and(|parent| self.is_recorded(parent, inventory)) {
            return None;
        }

        let mut body = self.manifest(inventory);
        let version = parent.map_or(ONLY_IF_ABSENT, |it| it.resource_version());
        body.set_metadata("resourceVersion", version);

        Some(write::Apply {
            address: &self.parent,
            manager: PARENT_MANAGER,
            body: Cow::Owned(body),
            force: true,
            dry_run: false,
        })
    }

    /// Whether `parent` says `inventory`, and goes when the present owner does.
    fn is_recorded(&self, parent: &Live, inventory: &Inventory) -> bool {
        let controller = parent.controller().map(|it| &it["uid"]);
        let owner = self.owner_reference.as_ref().map(|it| &it["uid"]);

        controller == owner && self.read(Some(parent)).is_ok_and(|it| it == *inventory)
    }

    fn manifest(&self, inventory: &Inventory) -> Value {
        let kinds = inventory
            .kinds
            .iter()
            .map(|(group, kind)| match group.as_str() {
                "" => kind.clone(),
                group => format!("{kind}.{group}"),
            });
        let joined = |sorted: BTreeSet<String>| Vec::from_iter(sorted).join(",");
        let annotations = json!({
            TOOLING: FORMAT,
            KINDS: joined(kinds.collect()),
            NAMESPACES: joined(inventory.namespaces.clone()),
        });

        let mut parent = self.parent.to_name().bare_manifest();
        parent.set_metadata("labels", json!({ID: self.id}));
        parent.set_metadata("annotations", annotations);
        if let Some(reference) = &self.owner_reference {
            parent.set_metadata("ownerReferences", json!([reference]));
        }
        parent.set("data", self.description.clone());
        parent
    }
}

/// It leaves out the owner's version and uid, so that a set survives an
/// upgrade of the CRD and a restore from backup.
fn parent_name(owner: Option<&Owner>, manager: &str, set_name: &str) -> String {
    let identity = match owner.map(|owner| &owner.name) {
        Some(Name { kind, name, .. }) => json!([kind.group, kind.name, name, manager, set_name]),
        None => json!(["", "", "", manager, set_name]),
    };

    let hash = Sha256::digest(identity.to_string());
    let hex = hash.iter().take(12).map(|byte| format!("{byte:02x}"));
    format!("applyd-set-{}", hex.collect::<String>())
}

fn config_maps(namespace: &str) -> Collection {
    let resource = Resource {
        kind: Kind {
            group: String::new(),
            version: "v1".to_owned(),
            name: "ConfigMap".to_owned(),
        },
        plural: "configmaps".to_owned(),
        namespaced: true,
        has_status: false,
        has_scale: false,
    };

    Collection::new(Arc::new(resource), namespace)
}
