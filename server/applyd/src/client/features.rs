//! A request's `required_features`: a feature is named as its field.

use std::collections::BTreeSet;

use anyhow::{Context, ensure};
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, Value};

/// Every server has these, so nobody needs to ask.
const FIRST_RELEASE: &str = "adopt always_send apply create_only delete diff dry_run edit
    extract force migrate_from observed_resource_version owner patch preflight prune recreate
    report_drift retain return_objects rules subresource wait";

/// Fields that come with their RPC, and two that a server may safely ignore.
const NOT_REQUIRED: &str = "allow_data_loss content field_manager json_patch manifests
    merge_patch namespace object objects orphan_dependents return_object source
    strategic_merge_patch owner_generation required_features";

/// The features that a request, such as an `ApplyRequest`, and its manifests use.
pub fn used_by(name: &str, request: &impl Message) -> anyhow::Result<BTreeSet<String>> {
    let descriptor = DescriptorPool::decode(applyd_api::DESCRIPTORS)?
        .get_message_by_name(&format!("applyd.v1.{name}"))
        .with_context(|| format!("the API has no {name}"))?;
    let mut dynamic = DynamicMessage::new(descriptor);
    dynamic.transcode_from(request)?;

    let manifests = dynamic.get_field_by_name("manifests");
    let manifests = manifests.as_deref().and_then(Value::as_list);
    let manifests = manifests
        .into_iter()
        .flatten()
        .filter_map(Value::as_message);

    Ok(manifests
        .chain([&dynamic])
        .flat_map(DynamicMessage::fields)
        .map(|(field, _)| field.name().to_owned())
        .filter(|field| !lists(NOT_REQUIRED, field))
        .collect())
}

/// The first release lacks the others, and also ignores `required_features`.
pub fn all_in_first_release(features: &BTreeSet<String>) -> bool {
    features.iter().all(|feature| lists(FIRST_RELEASE, feature))
}

pub fn refuse_missing(required: &BTreeSet<String>, offered: &[String]) -> anyhow::Result<()> {
    let missing: Vec<_> = required
        .iter()
        .filter(|feature| !offered.contains(feature))
        .map(|feature| format!("{feature:?}"))
        .collect();

    ensure!(
        missing.is_empty(),
        "this applyd lacks {}, which the call requires; upgrade it",
        missing.join(", ")
    );
    Ok(())
}

fn lists(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}
