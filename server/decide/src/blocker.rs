//! Telling that an object is refused for the sake of a member that is due to go.
//!
//! A failure cancels the prune, so no retry would ever succeed.

use applyd_api::v1::ApplyError;
use serde_json::Value;

use crate::error::{Detail, listed};
use crate::identity::{GroupKind, Kind, Name, SERVICE};
use crate::item::Item;
use crate::object::Object;

const ADMISSION: &str = "admissionregistration.k8s.io";
const QUOTA: GroupKind = ("", "ResourceQuota");

/// Whether objects of this kind can stand in another's way.
pub fn can_block(kind: &Kind) -> bool {
    matches!(kind.group_kind(), SERVICE | QUOTA | (ADMISSION, _))
}

/// Whether `member`, which is `live`, is why `manifest` was refused with `error`.
pub fn blocks(member: &Name, live: &Value, manifest: &Value, error: &ApplyError) -> bool {
    let says = |words: String| error.message.contains(&words);
    let name = &member.name;

    match member.kind.group_kind() {
        SERVICE => {
            let held = allocations(live);
            error.message.contains("already allocated")
                && allocations(manifest).iter().any(|it| held.contains(it))
        }
        QUOTA => {
            let is_beside = manifest["metadata"]["namespace"] == member.namespace;
            is_beside && (says(format!("quota: {name},")) || says(format!("quota: {name}:")))
        }
        (ADMISSION, "ValidatingAdmissionPolicy") => says(format!("Policy '{name}'")),
        (ADMISSION, "ValidatingAdmissionPolicyBinding") => says(format!("binding '{name}'")),
        (ADMISSION, _) => {
            let mut webhooks = live["webhooks"].items().iter();
            webhooks.any(|it| says(format!("webhook \"{}\"", it["name"].text())))
        }
        _ => false,
    }
}

/// The error of an object that `blockers` keep out.
pub fn explain(error: ApplyError, blockers: &[Name]) -> ApplyError {
    error.adding(format!(
        "{} is in the way, and this call would have pruned it. Delete it, or \
         set blockers_first in prune",
        listed(blockers, ", ")
    ))
}

/// The same as the reason for waiting.
pub fn reason(blockers: &[Name]) -> String {
    format!("it waits for {} to be pruned", listed(blockers, ", "))
}

/// For a Service: the same, but asking for no node port or address.
pub fn without_allocations(item: &Item) -> Option<Item> {
    if item.name.kind.group_kind() != SERVICE {
        return None;
    }

    let mut item = item.clone();
    let spec = item.object.get_mut("spec")?;
    if spec["clusterIP"] != "None" {
        spec.take_at(&["clusterIP"]);
        spec.take_at(&["clusterIPs"]);
    }
    spec.take_at(&["healthCheckNodePort"]);

    for port in spec
        .get_mut("ports")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        port.take_at(&["nodePort"]);
    }
    Some(item)
}

/// The node ports and addresses that only one Service can have.
fn allocations(service: &Value) -> Vec<&Value> {
    let spec = &service["spec"];
    let ports = spec["ports"].items().iter().map(|port| &port["nodePort"]);
    let others = [&spec["healthCheckNodePort"], &spec["clusterIP"]];

    let mut values: Vec<&Value> = ports
        .chain(others)
        .chain(spec["clusterIPs"].items())
        .collect();
    values.retain(|it| it.as_u64() > Some(0) || !matches!(it.text(), "" | "None"));
    values
}
