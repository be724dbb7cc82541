//! `grow_claims`: a larger claim template grows a StatefulSet's claims.
//!
//! The claims are compared with the templates on every call, so one that was
//! missed grows later. The templates themselves cannot change, so the
//! StatefulSet is deleted without its pods, and made again as it was but for
//! their sizes.

use std::cmp::Ordering;
use std::ops::Range;

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_merge::compare_quantities;
use serde_json::{Value, json};

use crate::address::{Address, Collection};
use crate::item::Item;
use crate::live::Live;
use crate::object::Object;
use crate::write::{self, PatchType};

const SIZE: &str = "/spec/resources/requests/storage";
const TEMPLATES: &str = "/spec/volumeClaimTemplates";

/// A claim template of a manifest, and the claims that it stands for.
pub struct Template {
    claims: Collection,
    prefix: String,
    size: String,
}

/// What one claim calls for.
#[derive(Debug)]
pub enum Growth {
    /// Nothing.
    None,
    /// Only this warning.
    Pending(String),
    /// This patch, and this warning.
    Due(write::Patch, String),
}

impl Template {
    /// Those of a StatefulSet.
    pub fn all(item: &Item) -> impl Iterator<Item = Self> {
        templates(&item.object).iter().map(|template| Self {
            claims: Collection::claims(&item.name.namespace),
            prefix: format!("{}-{}", template.name(), item.name.name),
            size: size(template),
        })
    }

    /// The claims of the pods that `live` wants, in order. One of a pod that is
    /// scaled away grows when that comes back.
    pub fn claims(&self, live: &Value) -> impl Iterator<Item = Address> + use<'_> {
        ordinals(live).map(|ordinal| self.claims.address(&format!("{}-{ordinal}", self.prefix)))
    }

    /// For the claim at `address`. None ever shrinks.
    pub fn growth(&self, address: &Address, claim: &Live, manager: &str) -> Growth {
        let (name, wanted, requested) = (&address.name, &self.size, &size(claim));
        let capacity = claim["status"]["capacity"]["storage"].text();

        if claim.is_terminating() {
            return Growth::None;
        }
        if !is_less(requested, wanted) {
            if !is_less(capacity, wanted) {
                return Growth::None;
            }
            return Growth::Pending(format!(
                "its claim {name} has {capacity} of {wanted} so far"
            ));
        }
        if claim["status"]["phase"] != "Bound" {
            return Growth::Pending(format!("its claim {name} can grow only once it is bound"));
        }

        // Landing late, it could otherwise take back a later growth.
        let metadata = json!({"uid": claim.uid(), "resourceVersion": claim.resource_version()});
        let spec = json!({"resources": {"requests": {"storage": wanted}}});
        let patch = write::Patch {
            address: address.clone(),
            manager: manager.to_owned(),
            kind: PatchType::Merge,
            body: json!({"metadata": metadata, "spec": spec}),
            dry_run: false,
        };
        Growth::Due(
            patch,
            format!("its claim {name} grows from {requested} to {wanted}"),
        )
    }
}

/// Whether the StatefulSet wants a pod that it did not want `before`. Claims
/// outlive their pods, so that one may have a claim of an earlier size.
pub fn has_new_pods(before: Option<&Value>, now: &Value) -> bool {
    let (before, now) = (before.map_or(0..0, ordinals), ordinals(now));
    !now.is_empty() && (now.start < before.start || now.end > before.end)
}

fn ordinals(stateful_set: &Value) -> Range<u64> {
    let spec = &stateful_set["spec"];
    let start = spec["ordinals"]["start"].as_u64().unwrap_or(0);

    start..start.saturating_add(spec["replicas"].as_u64().unwrap_or(1))
}

/// `live` with the sizes of `body`, if `error` objects to nothing but those,
/// and they only grow.
pub(crate) fn grown(live: &Value, body: &Value, error: &ApplyError) -> Option<Live> {
    let is_size = |path: &String| {
        path.starts_with(".spec.volumeClaimTemplates[") && path.ends_with(".requests.storage")
    };
    if error.kind() != ErrorKind::Immutable || !error.paths.iter().all(is_size) {
        return None;
    }

    let mut grown = live.clone();
    let mut has_grown = false;
    let olds = grown.pointer_mut(TEMPLATES)?.as_array_mut()?;
    for (old, new) in olds.iter_mut().zip(templates(body)) {
        if is_less(&size(new), &size(old)) {
            return None;
        }
        if is_less(&size(old), &size(new)) {
            *old.pointer_mut(SIZE)? = size(new).into();
            has_grown = true;
        }
    }
    has_grown.then(|| grown.into())
}

fn templates(stateful_set: &Value) -> &[Value] {
    stateful_set.pointer(TEMPLATES).map_or(&[], Value::items)
}

fn size(claim: &Value) -> String {
    match claim.pointer(SIZE) {
        Some(Value::Number(bytes)) => bytes.to_string(),
        size => size.map_or("", Value::text).to_owned(),
    }
}

fn is_less(a: &str, b: &str) -> bool {
    compare_quantities(a, b) == Some(Ordering::Less)
}
