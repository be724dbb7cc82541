//! An ApplySet (KEP-3659): its identity, and the inventory in its parent.
//!
//! Clusters hold what this file writes. The names, the id, the keys and the
//! manager must stay as they are, or every existing set is orphaned.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_merge::Path;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::address::{Address, Collection};
use crate::digest::stable_hash;
use crate::error::failure;
use crate::identity::{Name, is_dns_name};
use crate::live::Live;
use crate::object::Object;
use crate::owner::Owner;
use crate::precondition::ONLY_IF_ABSENT;
use crate::write;

/// The label that puts an object in a set.
pub const PART_OF: &str = "applyset.kubernetes.io/part-of";
/// The label that every parent has.
pub const ID: &str = "applyset.kubernetes.io/id";
/// The field manager of a set's parent.
pub const PARENT_MANAGER: &str = "applyd-applyset";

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

    /// What a parent with these annotations says.
    pub fn from_annotations(annotations: &Value) -> Self {
        let entries = |key: &str| {
            let entries = annotations[key].text().split(',');
            entries.filter(|entry| is_dns_name(&entry.to_lowercase()))
        };
        let group_kind = |entry: &str| {
            let (kind, group) = entry.split_once('.').unwrap_or((entry, ""));
            (group.to_owned(), kind.to_owned())
        };

        Self {
            kinds: entries(KINDS).map(group_kind).collect(),
            namespaces: entries(NAMESPACES).map(str::to_owned).collect(),
        }
    }

    /// The reverse of its `Display`.
    pub(crate) fn parse(text: &str) -> Self {
        let (kinds, namespaces) = text.split_once(';').unwrap_or_default();
        Self::from_annotations(&json!({KINDS: kinds, NAMESPACES: namespaces}))
    }

    /// The values of the two annotations.
    fn lists(&self) -> [String; 2] {
        let kinds = self.kinds.iter().map(|(group, kind)| match group.as_str() {
            "" => kind.clone(),
            group => format!("{kind}.{group}"),
        });

        [kinds.collect(), self.namespaces.clone()].map(|sorted| Vec::from_iter(sorted).join(","))
    }
}

impl fmt::Display for Inventory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [kinds, namespaces] = self.lists();
        write!(f, "{kinds};{namespaces}")
    }
}

/// The objects that one manager applies for one owner and set name.
#[derive(Clone, Debug)]
pub struct ApplySet {
    id: String,
    parent: Address,
    copy: Address,
    owner: Option<Owner>,
    manager: String,
    name: String,
}

impl ApplySet {
    /// The parent is in the owner's namespace, or else in `namespace`.
    pub fn new(owner: Option<&Owner>, manager: &str, set_name: &str, namespace: &str) -> Self {
        let config_maps = Collection::config_maps(match owner.map(Owner::namespace) {
            None | Some("") => namespace,
            Some(owners) => owners,
        });
        let name = parent_name(owner, manager, set_name);
        let parent = config_maps.address(&name);

        Self {
            id: id_of(&parent),
            parent,
            copy: config_maps.address(&format!("{name}-copy")),
            owner: owner.cloned(),
            manager: manager.to_owned(),
            name: set_name.to_owned(),
        }
    }

    /// The set of this one's owner and manager whose parent or copy
    /// `config_map` is, if any.
    pub fn sibling(&self, config_map: &Value) -> Option<Self> {
        let name = config_map["data"]["setName"].as_str()?;
        let set = Self::new(self.owner(), &self.manager, name, self.namespace());

        let names = [set.parent.name.as_str(), set.copy.name.as_str()];
        names.contains(&config_map.name()).then_some(set)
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

    /// The ConfigMap that holds the inventory again, with no owner, while some
    /// member cannot refer to the owner.
    pub fn copy(&self) -> &Address {
        &self.copy
    }

    /// The namespace of the parent.
    pub fn namespace(&self) -> &str {
        &self.parent.collection.namespace
    }

    /// On whose behalf its members are applied.
    pub fn owner(&self) -> Option<&Owner> {
        self.owner.as_ref()
    }

    /// The field manager of its members.
    pub fn manager(&self) -> &str {
        &self.manager
    }

    /// What tells it from the other sets of its owner and manager.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether `inventory` says that members may be in this collection.
    pub fn covers(&self, inventory: &Inventory, collection: &Collection) -> bool {
        let (kind, namespace) = (&collection.resource.kind, &collection.namespace);
        let has_kind = inventory
            .kinds
            .contains(&(kind.group.clone(), kind.name.clone()));
        let is_home = namespace.is_empty() || namespace == self.namespace();

        has_kind && (is_home || inventory.namespaces.contains(namespace))
    }

    /// The inventory in `parent`, which is empty if there is none.
    pub fn read(&self, parent: Option<&Live>) -> Result<Inventory, ApplyError> {
        match parent {
            Some(parent) => read(&self.parent, parent),
            None => Ok(Inventory::default()),
        }
    }

    pub(crate) fn read_copy(&self, copy: &Live) -> Result<Inventory, ApplyError> {
        read(&self.copy, copy)
    }

    /// Widens `inventory` to hold this object.
    pub(crate) fn include(&self, inventory: &mut Inventory, object: &Name) {
        let (kind, namespace) = (object.kind.clone(), &object.namespace);

        inventory.kinds.insert((kind.group, kind.name));
        if !namespace.is_empty() && namespace != self.namespace() {
            inventory.namespaces.insert(namespace.clone());
        }
    }

    /// The parent, without its lease and its owner.
    pub(crate) fn manifest(&self, inventory: &Inventory) -> Value {
        self.config_map(&self.parent, inventory)
    }

    pub(crate) fn write_parent(&self, present: Option<&Live>, body: Value) -> write::Apply<'_> {
        guarded(&self.parent, present, body)
    }

    /// `holder` makes the write a change, which no earlier write can follow.
    pub(crate) fn write_copy(
        &self,
        present: Option<&Live>,
        inventory: &Inventory,
        holder: &str,
    ) -> write::Apply<'_> {
        let mut body = self.config_map(&self.copy, inventory);
        body.set_annotation("applyd.io/attempt", Some(holder.to_owned()));

        guarded(&self.copy, present, body)
    }

    fn config_map(&self, address: &Address, inventory: &Inventory) -> Value {
        let [kinds, namespaces] = inventory.lists();
        let annotations = json!({TOOLING: FORMAT, KINDS: kinds, NAMESPACES: namespaces});
        let owner = self.owner().map(|owner| owner.name.to_string());
        let description = json!({
            "owner": owner.unwrap_or_default(),
            "fieldManager": self.manager,
            "setName": self.name,
        });

        let mut config_map = address.to_name().bare_manifest();
        config_map.set_metadata("labels", json!({ID: id_of(address)}));
        config_map.set_metadata("annotations", annotations);
        config_map.set("data", description);
        config_map
    }
}

fn read(address: &Address, config_map: &Live) -> Result<Inventory, ApplyError> {
    let metadata = &config_map["metadata"];

    if metadata["labels"][ID] != id_of(address) || metadata["annotations"][TOOLING] != FORMAT {
        let message = format!(
            "{} should hold the set's inventory, but is not marked so",
            address.to_name()
        );
        return Err(failure(ErrorKind::NotOwned, message));
    }
    Ok(Inventory::from_annotations(&metadata["annotations"]))
}

/// The apply of `body`, on condition that the object is still `present`.
fn guarded<'a>(address: &'a Address, present: Option<&Live>, mut body: Value) -> write::Apply<'a> {
    match present {
        Some(present) => {
            body.set_metadata("uid", present.uid());
            body.set_metadata("resourceVersion", present.resource_version());
        }
        None => body.set_metadata("resourceVersion", ONLY_IF_ABSENT),
    }

    write::Apply {
        address,
        manager: PARENT_MANAGER,
        body: Cow::Owned(body),
        force: true,
        dry_run: false,
    }
}

fn id_of(parent: &Address) -> String {
    let (name, namespace) = (&parent.name, &parent.collection.namespace);
    let hash = Sha256::digest(format!("{name}.{namespace}.ConfigMap."));

    format!("applyset-{}-v1", URL_SAFE_NO_PAD.encode(hash))
}

/// It leaves out the owner's version and uid, so that a set survives an
/// upgrade of the CRD and a restore from backup.
fn parent_name(owner: Option<&Owner>, manager: &str, set_name: &str) -> String {
    let identity = match owner.map(|owner| &owner.name) {
        Some(Name { kind, name, .. }) => json!([kind.group, kind.name, name, manager, set_name]),
        None => json!(["", "", "", manager, set_name]),
    };

    format!("applyd-set-{}", stable_hash(&identity))
}
