//! The scale subresource, which speaks of one number in a type of its own.

use applyd_api::v1::{ApplyError, FieldPolicy, ResultAction};
use applyd_merge::{Manager, Path, Schema};
use serde_json::{Value, json};

use crate::diff::Diff;
use crate::error::{Detail, absent, invalid};
use crate::intent::Intent;
use crate::live::Live;
use crate::managers::Managers;
use crate::object::Object;
use crate::precondition;
use crate::refusal::Refusal;
use crate::write::{self, PatchType};

const API_VERSION: &str = "autoscaling/v1";

/// The one field of a Scale.
pub(crate) fn path() -> Path {
    Path::fields(["spec", "replicas"])
}

/// Fails unless the manifest can be applied to the scale of `live`.
pub fn check(intent: &Intent, live: Option<&Live>) -> Result<(), ApplyError> {
    let wanted = intent.manifest()["spec"]["replicas"].as_i64();
    if wanted.is_none_or(|count| i32::try_from(count).is_err()) {
        let problem = "the scale subresource needs .spec.replicas, as a 32-bit integer";
        return Err(invalid(problem).at([&path()]));
    }

    precondition::check_for_apply(intent.address(), intent.manifest(), live)
}

/// For an object that has no scale: fails, unless only a dry run has left the
/// object uncreated.
pub fn check_absent(intent: &Intent) -> Result<(), ApplyError> {
    let address = intent.address();
    let is_created = intent
        .earlier()
        .creates(&address.resource().plural, &address.name);

    if intent.is_dry_run() && is_created {
        return Ok(());
    }
    Err(uncreated())
}

/// For any subresource of an object that does not exist.
pub(crate) fn uncreated() -> ApplyError {
    let message = "it does not exist, and a subresource never creates it; apply the object first";

    ApplyError {
        message: message.to_owned(),
        ..absent()
    }
}

/// Whether the live number stays, so that nothing is sent.
pub(crate) fn is_kept(intent: &Intent) -> bool {
    intent.rules().policy(&path()) == Some(FieldPolicy::KeepLive)
}

/// The manifest as a Scale.
pub(crate) fn body(intent: &Intent) -> Value {
    let manifest = intent.manifest();

    json!({
        "apiVersion": API_VERSION,
        "kind": "Scale",
        "metadata": manifest["metadata"],
        "spec": {"replicas": manifest["spec"]["replicas"]},
    })
}

/// `manifest` with the replicas of `scale`, which leaves out zero.
pub fn with_replicas(mut manifest: Value, scale: &Value) -> Value {
    let replicas = scale["spec"]["replicas"].as_i64().unwrap_or(0);

    manifest.set("spec", json!({"replicas": replicas}));
    manifest
}

/// Whether it is we who wrote the scale, by [`as_merge_patch`].
pub(crate) fn is_ours(intent: &Intent, manager: &Manager) -> bool {
    let ours = intent.manager();
    manager.name == ours.name && manager.subresource == ours.subresource
}

/// With a single field, taking it from a former manager is all there is to a
/// migration.
pub(crate) fn is_migrated_from(intent: &Intent, manager: &Manager) -> bool {
    manager.subresource == "scale" && intent.call().migrates_from(&manager.name)
}

/// For a custom resource the server checks the conflicts, and then fails to
/// store the apply. If `refusal` says so, this patch does the rest.
pub fn as_merge_patch(intent: &Intent, scale: &Live, refusal: &Refusal) -> Option<write::Patch> {
    if refusal.removed_version() != Some(API_VERSION) {
        return None;
    }

    Some(write::Patch {
        address: intent.address().clone(),
        manager: intent.manager().name.clone(),
        kind: PatchType::Merge,
        body: json!({
            "metadata": {"resourceVersion": scale.resource_version()},
            "spec": {"replicas": intent.manifest()["spec"]["replicas"]},
        }),
        dry_run: intent.is_dry_run(),
    })
}

/// The action and the diff to report. `live` is the scaled object as it was.
pub fn compare(
    intent: &Intent,
    live: Option<&Live>,
    before: &Value,
    after: &Value,
) -> (ResultAction, Diff) {
    let address = intent.address();
    let view = |scale| with_replicas(address.to_name().bare_manifest(), scale);
    let diff = Diff::new(
        &Schema::untyped(),
        address,
        Some(&view(before)),
        &view(after),
    );

    // Only a built-in kind records that we now share the field.
    let had_entry = live.is_some_and(|it| it.managed_fields().entry(intent.manager()).is_some());
    let gains_entry = !had_entry && address.kind().is_built_in(intent.schema());

    if diff.changes.is_empty() && !gains_entry {
        return (ResultAction::Unchanged, diff);
    }
    (ResultAction::Configured, diff)
}
