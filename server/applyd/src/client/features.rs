//! A request's `required_features`: most features are named as their field.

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

/// The other fields of `Prune` come with it.
const OF_PRUNE: &str = "blockers_first previous when_ready";

/// The names after `applyd.io/` that an older server would ignore.
const OPTION_ANNOTATIONS: &str = "after create-only failed-when grow-claims keep-live ready-when
    restart-on retain run-once watch-fields";

/// The features that a request, such as an `ApplyRequest`, and its manifests use.
pub fn used_by(name: &str, request: &impl Message) -> anyhow::Result<BTreeSet<String>> {
    let descriptor = DescriptorPool::decode(applyd_api::DESCRIPTORS)?
        .get_message_by_name(&format!("applyd.v1.{name}"))
        .with_context(|| format!("the API has no {name}"))?;
    let mut dynamic = DynamicMessage::new(descriptor);
    dynamic.transcode_from(request)?;

    let mut used = BTreeSet::new();
    add_fields(&dynamic, &mut used);
    Ok(used)
}

fn add_fields(message: &DynamicMessage, used: &mut BTreeSet<String>) {
    for (field, value) in message.fields() {
        let (parent, name) = (field.parent_message(), field.name());

        used.extend(match (parent.name(), name) {
            ("Manifest", "adopt") => Some("adopt_one".to_owned()),
            ("Manifest", "content") if value.as_str().is_some_and(mentions_option) => {
                Some("option_annotations".to_owned())
            }
            ("Prune", _) => lists(OF_PRUNE, name).then(|| format!("prune_{name}")),
            _ => (!lists(NOT_REQUIRED, name)).then(|| name.to_owned()),
        });

        match (name, value) {
            ("content", Value::String(content)) if content.contains("applyd.io/watch-fields") => {
                used.insert("watch_fields".to_owned());
            }
            ("prune", Value::Message(prune)) => add_fields(prune, used),
            ("manifests", Value::List(manifests)) => {
                for manifest in manifests.iter().filter_map(Value::as_message) {
                    add_fields(manifest, used);
                }
            }
            _ => {}
        }
    }
}

fn mentions_option(content: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '-';

    let mentions = content.split("applyd.io/").skip(1);
    let mut names = mentions.filter_map(|rest| rest.split(|c| !is_in_name(c)).next());
    names.any(|name| lists(OPTION_ANNOTATIONS, name))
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
