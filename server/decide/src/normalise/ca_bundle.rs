//! The blank `caBundle` that scaffolds write where a certificate is to be
//! injected. Sent as it is, it would contest that certificate.

use applyd_merge::{BASE64, Path, Schema, Step};
use base64::Engine;
use serde_json::Value;

use crate::error::listed;
use crate::identity::{CRD, Kind};
use crate::object::Object;

const BUNDLE: &str = "caBundle";

/// Returns a warning if there was any.
pub fn strip_blank(object: &mut Value, kind: &Kind, schema: &Schema) -> Option<String> {
    let mut stripped = Vec::new();

    for path in schema.expand(object, &holders(kind)?) {
        if let Some(holder) = schema.get_mut(object, &path)
            && holder[BUNDLE].as_str().is_some_and(is_blank)
        {
            holder.take_at(&[BUNDLE]);
            stripped.push(path.field(BUNDLE));
        }
    }

    if stripped.is_empty() {
        return None;
    }
    Some(format!(
        "{} is blank, and is left out so that a certificate can be injected",
        listed(stripped, ", ")
    ))
}

/// The pattern of the maps that have a bundle.
fn holders(kind: &Kind) -> Option<Path> {
    match kind.group_kind() {
        CRD => Some(Path::fields([
            "spec",
            "conversion",
            "webhook",
            "clientConfig",
        ])),
        ("apiregistration.k8s.io", "APIService") => Some(Path::fields(["spec"])),
        (
            "admissionregistration.k8s.io",
            "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration",
        ) => {
            let webhooks = Path::fields(["webhooks"]).child(Step::AnyItem);
            Some(webhooks.field("clientConfig"))
        }
        _ => None,
    }
}

fn is_blank(base64: &str) -> bool {
    let joined: String = base64.split_whitespace().collect();
    let decoded = BASE64.decode(joined);
    decoded.is_ok_and(|bytes| bytes.trim_ascii().is_empty())
}
