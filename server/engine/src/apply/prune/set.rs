//! An ApplySet (KEP-3659): its identity, and the inventory that its parent ConfigMap keeps.
//!
//! Clusters hold what this file writes. The name, the id, the keys and the manager must stay as
//! they are, or every existing set is orphaned.

use std::{collections::BTreeSet, sync::Arc};

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_merge::Path;
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{
    apply::owner::Owner,
    cluster::{Address, Collection, Resource},
    failure::failure,
    identity::{Kind, Name, is_dns_name},
    object::Object,
};

pub const PART_OF: &str = "applyset.kubernetes.io/part-of";
pub const PARENT_MANAGER: &str = "applyd-applyset";
const ID: &str = "applyset.kubernetes.io/id";
const TOOLING: &str = "applyset.kubernetes.io/tooling";
const KINDS: &str = "applyset.kubernetes.io/contains-group-kinds";
const NAMESPACES: &str = "applyset.kubernetes.io/additional-namespaces";
/// The version is that of this format, not of the program.
const FORMAT: &str = "applyd/v1";

pub fn set_label() -> Path {
    Path::fields(["metadata", "labels", PART_OF])
}

/// The id of the set that an object's label puts it in.
pub fn set_of(object: &Value) -> Option<&str> {
    object["metadata"]["labels"][PART_OF].as_str()
}

pub struct ApplySet {
    pub id: String,
    /// Never the owner itself, whose next replace would wipe the inventory.
    pub parent: Address,
    /// What tells people whose set it is.
    description: Value,
    owner_reference: Option<Value>,
}

/// Where members may be.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Inventory {
    /// Groups and kinds.
    pub kinds: BTreeSet<(String, String)>,
    /// Beside the parent's own.
    pub namespaces: BTreeSet<String>,
}

impl ApplySet {
    /// The parent is in the owner's namespace, or else in `namespace`. Its name leaves out the
    /// owner's version and uid, so a set survives an upgrade of the CRD and a restore from backup.
    pub fn new(owner: Option<&Owner>, manager: &str, set_name: &str, namespace: &str) -> Self {
        let namespace = owner
            .map(Owner::namespace)
            .filter(|it| !it.is_empty())
            .unwrap_or(namespace);
        let [group, kind, owner_name] = owner.map_or([""; 3], |Owner { name, .. }| {
            [&name.kind.group, &name.kind.name, &name.name].map(String::as_str)
        });
        let hash = Sha256::digest(json!([group, kind, owner_name, manager, set_name]).to_string());
        let hex: String = hash
            .iter()
            .take(12)
            .map(|byte| format!("{byte:02x}"))
            .collect();
        let name = format!("applyd-set-{hex}");
        let id = URL_SAFE_NO_PAD.encode(Sha256::digest(format!("{name}.{namespace}.ConfigMap.")));
        let config_maps = Resource {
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
        let owner_text = owner
            .map(|owner| owner.name.to_string())
            .unwrap_or_default();
        Self {
            id: format!("applyset-{id}-v1"),
            parent: Collection::new(Arc::new(config_maps), namespace).address(&name),
            description: json!({"owner": owner_text, "fieldManager": manager, "setName": set_name}),
            owner_reference: owner.map(Owner::reference),
        }
    }

    pub fn namespace(&self) -> &str {
        &self.parent.collection.namespace
    }

    /// Widens `inventory` to hold this object.
    pub fn include(
        &self,
        inventory: &mut Inventory,
        Name {
            kind, namespace, ..
        }: &Name,
    ) {
        inventory
            .kinds
            .insert((kind.group.clone(), kind.name.clone()));
        if !namespace.is_empty() && namespace != self.namespace() {
            inventory.namespaces.insert(namespace.clone());
        }
    }

    pub fn read(&self, parent: &Value) -> Result<Inventory, ApplyError> {
        let Value::Object(_) = parent else {
            return Ok(Inventory::default());
        };
        let (labels, annotations) = (
            &parent["metadata"]["labels"],
            &parent["metadata"]["annotations"],
        );
        if labels[ID] != self.id || annotations[TOOLING] != FORMAT {
            let message = format!(
                "{} should hold the set's inventory, but is not marked so",
                self.parent.to_name()
            );
            return Err(failure(ErrorKind::NotOwned, message));
        }
        let entries = |key: &str| {
            annotations[key]
                .text()
                .split(',')
                .filter(|it| is_dns_name(&it.to_lowercase()))
        };
        let kinds = entries(KINDS).map(|text| text.split_once('.').unwrap_or((text, "")));
        Ok(Inventory {
            kinds: kinds
                .map(|(kind, group)| (group.to_owned(), kind.to_owned()))
                .collect(),
            namespaces: entries(NAMESPACES).map(str::to_owned).collect(),
        })
    }

    /// Whether `parent` exists, says exactly `inventory`, and goes when the present owner does.
    pub fn is_recorded(&self, parent: &Value, inventory: &Inventory) -> bool {
        let uid = |reference: Option<&Value>| reference.map(|reference| reference["uid"].clone());
        parent.is_object()
            && self
                .read(parent)
                .is_ok_and(|recorded| recorded == *inventory)
            && uid(parent.controller()) == uid(self.owner_reference.as_ref())
    }

    pub fn manifest(&self, inventory: &Inventory) -> Value {
        let kinds = inventory
            .kinds
            .iter()
            .map(|(group, kind)| format!("{kind}.{group}").trim_end_matches('.').to_owned());
        let joined = |entries: BTreeSet<String>| Vec::from_iter(entries).join(",");
        let mut parent = self.parent.to_name().bare_manifest();
        parent.set_metadata("labels", json!({ID: self.id}));
        parent.set_metadata(
            "annotations",
            json!({TOOLING: FORMAT, KINDS: joined(kinds.collect()), NAMESPACES: joined(inventory.namespaces.clone())}),
        );
        if let Some(reference) = &self.owner_reference {
            parent.set_metadata("ownerReferences", json!([reference]));
        }
        if let Some(fields) = parent.as_object_mut() {
            fields.insert("data".to_owned(), self.description.clone());
        }
        parent
    }
}

impl Inventory {
    pub fn union(&self, other: &Self) -> Self {
        Self {
            kinds: &self.kinds | &other.kinds,
            namespaces: &self.namespaces | &other.namespaces,
        }
    }
}
