//! The ConfigMaps in which applyd notes what has run.
//!
//! Each is applied like an object of the call, with the same owner and set. So
//! it goes when they do, and is as safe from other calls. Clusters hold these.

use std::sync::Arc;

use applyd_api::v1::{ApplyError, FieldPolicy, FieldRule};
use serde_json::{Value, json};

use crate::address::{Address, Collection};
use crate::applyset::ApplySet;
use crate::digest::stable_hash;
use crate::field_rules::FieldRules;
use crate::item::{Item, ManifestOptions};
use crate::live::Live;
use crate::object::Object;
use crate::precondition::ONLY_IF_ABSENT;
use crate::request::ApplyOptions;

const FORMAT_LABEL: &str = "applyd.io/run-record";
const FORMAT: &str = "v1";

/// Where the runs of a Job or Pod are noted. It leaves out the manager, so that
/// nothing runs again when that is renamed.
pub fn runs_of(item: &Item) -> Address {
    let (kind, name) = (&item.name.kind, &item.name.name);
    let hash = stable_hash(&json!([kind.group, kind.name, name]));

    Collection::config_maps(&item.name.namespace).address(&format!("applyd-run-{hash}"))
}

/// Where the state of a set's Helm hooks is noted.
pub fn release_of(set: &ApplySet) -> Address {
    let parent = set.parent();
    parent
        .collection
        .address(&format!("{}-release", parent.name))
}

/// The records that are members of the call's set, if they exist.
pub fn members(call: &ApplyOptions, items: &[Arc<Item>]) -> Vec<Address> {
    let runs = items.iter().filter(|it| it.options.run_once);
    let runs = runs.filter(|it| call.is_member(it) && it.address.is_ok());
    let mut records: Vec<Address> = runs.map(|item| runs_of(item)).collect();

    if call.helm_hooks && items.iter().any(|item| call.governs(item)) {
        records.extend(call.set().map(release_of));
    }
    records
}

/// Whether `object` is such a record. The caller never named it, so it gets no result.
pub fn is_record(object: &Value) -> bool {
    object["metadata"]["labels"][FORMAT_LABEL] == FORMAT
}

/// What stores `data` at `address`, on condition that it is still `stored`. It
/// is retained and adopted with the object that it is about.
pub(crate) fn item(
    address: Address,
    stored: Option<&Live>,
    data: Value,
    of_object: &ManifestOptions,
) -> Result<Item, ApplyError> {
    let version = stored.map_or(ONLY_IF_ABSENT, |it| it.resource_version());
    let mut object = address.to_name().bare_manifest();
    object.set_metadata("labels", json!({FORMAT_LABEL: FORMAT}));
    object.set_metadata("resourceVersion", version);
    object.set("data", data);

    let forced = FieldRule {
        path: ".data".to_owned(),
        policy: FieldPolicy::Force.into(),
    };
    let options = ManifestOptions {
        rules: Arc::new(FieldRules::parse(&[forced])?),
        retain: of_object.retain,
        adopt: of_object.adopt,
        ..ManifestOptions::default()
    };
    Ok(Item {
        address: Ok(address),
        options: Arc::new(options),
        ..Item::new(object, String::new())?
    })
}
