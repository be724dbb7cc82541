//! `restart_on`: a mark in the pod template that changes with stored data.
//!
//! A workload that is taken over has no mark, and its first would roll the pods.
//! So it gets a *baseline*: the mark for the data that it was found with, outside
//! the template. The template goes without for as long as that is the mark.
//!
//! Clusters hold both. A change of their form would roll every such workload.

use serde_json::{Value, json};

use crate::address::Address;
use crate::applyset::set_of;
use crate::digest::stable_hash;
use crate::identity::SECRET;
use crate::item::Item;
use crate::live::Live;
use crate::object::Object;
use crate::request::ApplyOptions;
use crate::take_over;
use crate::write::{self, PatchType};

const MARK: &str = "applyd.io/restart-mark";
const BASELINE: &str = "applyd.io/restart-baseline";
const TEMPLATES: [&str; 2] = ["/spec/template", "/spec/jobTemplate/spec/template"];

/// The pointer to an object's pod template.
pub(crate) fn template(object: &Value) -> Option<&'static str> {
    let has = |pointer: &&str| object.pointer(pointer).is_some_and(Value::is_object);
    TEMPLATES.into_iter().find(has)
}

/// Stands for the data of `source`, which the cluster has as `live`.
///
/// A Secret's uid is 122 random bits that a reader of the workload does not
/// have, so the hash cannot be used to test guesses.
pub fn fingerprint(source: &Item, live: &Value) -> String {
    let is_secret = source.name.kind.group_kind() == SECRET;
    let salt = if is_secret { live.uid() } else { "" };

    let (kind, name) = (&source.name.kind.name, &source.name.name);
    stable_hash(&json!([kind, name, salt, live["data"], live["binaryData"]]))
}

/// The mark for the fingerprints of a workload's sources, in any order.
pub fn mark_for(mut fingerprints: Vec<&str>) -> String {
    fingerprints.sort_unstable();
    fingerprints.dedup();

    stable_hash(&json!(fingerprints))
}

/// The workload with that mark.
pub fn marked(workload: &Item, fingerprints: Vec<&str>) -> Item {
    let mut marked = workload.clone();

    set_mark(&mut marked.object, Some(mark_for(fingerprints)));
    marked
}

/// Whether `live` is about to be taken over as `workload`, and has neither.
pub fn needs_baseline(call: &ApplyOptions, workload: &Item, live: &Live) -> bool {
    let is_unmarked = mark_of(live).is_none() && live.annotation(BASELINE).is_none();
    let is_ours = |it: &Value| {
        call.owner
            .as_ref()
            .is_some_and(|owner| owner.is_named_by(it))
    };
    let is_free = set_of(live).is_none() && live.controller().is_none_or(is_ours);

    is_unmarked && is_free && !workload.options.create_only && take_over::is_inherited(call, live)
}

/// The write that gives `live` its baseline.
pub fn noting_baseline(address: &Address, live: &Live, baseline: &str) -> write::Patch {
    let metadata = json!({
        "uid": live.uid(),
        "resourceVersion": live.resource_version(),
        "annotations": {BASELINE: baseline},
    });

    write::Patch {
        address: address.clone(),
        manager: take_over::MANAGER.to_owned(),
        kind: PatchType::Merge,
        body: json!({"metadata": metadata}),
        dry_run: false,
    }
}

/// Moves the mark of `body` out of its template, if it is `baseline`.
pub fn spare_pods(body: &mut Value, baseline: &str) {
    if mark_of(body) == Some(baseline) {
        set_mark(body, None);
        body.set_annotation(BASELINE, Some(baseline.to_owned()));
    }
}

/// The same by the baseline of `live`, unless its pods have rolled since.
pub(crate) fn keep_baseline(live: &Value, body: &mut Value) {
    if let Some(baseline) = live.annotation(BASELINE)
        && mark_of(live).is_none()
    {
        spare_pods(body, baseline);
    }
}

fn mark_of(workload: &Value) -> Option<&str> {
    workload.pointer(template(workload)?)?.annotation(MARK)
}

fn set_mark(workload: &mut Value, mark: Option<String>) {
    if let Some(pointer) = template(workload)
        && let Some(template) = workload.pointer_mut(pointer)
    {
        template.set_annotation(MARK, mark);
    }
}
