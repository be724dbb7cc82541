//! Naming the very field that cannot change, where the server names only `spec` or a whole template.

use std::cmp::Ordering;

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_merge::{ChangeKind, Manager, Path, Step, compare_quantities};
use serde_json::Value;

use super::{attempt::Attempt, takeover::Takeover};
use crate::{
    cluster::{Cause, Refusal},
    comparison::content,
    failure::{Detail, failure, listed},
    identity::{CLAIM, STATEFUL_SET},
    object::{Object, api_manager},
    server_path,
};

/// What may change in a Pod's spec, by the name of a field on the way.
const MUTABLE_IN_POD: [&str; 5] = [
    "image",
    "activeDeadlineSeconds",
    "tolerations",
    "terminationGracePeriodSeconds",
    "schedulingGates",
];
/// Defaults that come back by themselves when a migration removes them.
const REDEFAULTED: [(&str, &str); 2] = [
    ("volumeMode", "Filesystem"),
    ("podManagementPolicy", "OrderedReady"),
];

fn requested_size() -> Path {
    Path::fields(["spec", "resources", "requests", "storage"])
}

impl Attempt {
    pub fn explain_immutability(&self, refusal: &Refusal, takeover: &Takeover) -> ApplyError {
        let immutable = |message: String| failure(ErrorKind::Immutable, message);
        let size = requested_size();
        if refusal.forbids_resize() {
            return immutable(format!(
                "{size} cannot grow: the claim's StorageClass allows no expansion"
            ))
            .at([&size]);
        }
        let merged = self.forced_merge(takeover);
        let mut paths: Vec<Path> = refusal
            .faults()
            .flat_map(|cause| self.culprits(cause, &merged))
            .collect();
        paths.sort();
        paths.dedup();
        if self.only_awaits_binding(&paths, &merged) {
            let fields = listed(&paths, ", ");
            return immutable(format!("{fields} can change only once the claim is bound"))
                .at(&paths)
                .retryable();
        }
        let cure = match paths
            .iter()
            .find_map(|path| Some((path, self.inherited_from(path, takeover)?)))
        {
            Some((path, former)) => format!(
                "{path} is inherited from {}, and the manifest would remove it; add it, or give it a KEEP_LIVE rule",
                api_manager(former)
            ),
            None if self.work.item.options.recreate.is_some() => "keep the live value".to_owned(),
            None => {
                "keep the live value, or enable recreate to delete the object and create it again"
                    .to_owned()
            }
        };
        let fields = if paths.is_empty() {
            "a field".to_owned()
        } else {
            listed(&paths, ", ")
        };
        let reason = refusal
            .faults()
            .next()
            .map(Cause::detail)
            .filter(|detail| detail.len() <= 80);
        let reason = reason
            .map(|detail| format!(" ({detail})"))
            .unwrap_or_default();
        immutable(format!("{fields} cannot change{reason}; {cure}")).at(&paths)
    }

    /// Whether deleting the object is what it takes to get what the manifest itself asks for.
    pub fn calls_for_recreate(&self, error: &ApplyError, takeover: &Takeover) -> bool {
        let mut paths = error
            .paths
            .iter()
            .filter_map(|path| path.parse::<Path>().ok());
        error.kind() == ErrorKind::Immutable
            && !error.retryable
            && !paths.any(|path| self.inherited_from(&path, takeover).is_some())
    }

    fn inherited_from<'a>(&self, path: &Path, takeover: &'a Takeover) -> Option<&'a Manager> {
        takeover
            .former_owner(path)
            .filter(|_| self.work.schema.get(&self.body, path).is_none())
    }

    /// The changed fields that `cause` is about, or failing that the field that it names.
    fn culprits(&self, cause: &Cause, merged: &Value) -> Vec<Path> {
        let (schema, address) = (&self.work.schema, &self.work.address);
        let Some(mut named) = server_path::resolve(schema, merged, &cause.field) else {
            return Vec::new();
        };
        // A Service's clusterIP is reported under its twin.
        if cause.field.starts_with("spec.clusterIPs") && self.body["spec"]["clusterIPs"].is_null() {
            named = Path::fields(["spec", "clusterIP"]);
        }
        let Some(live) = self
            .live
            .as_ref()
            .filter(|_| schema.at(&named).is_none_or(|node| !node.is_atomic()))
        else {
            return vec![named];
        };
        let changes = schema.diff(&content(live, address), &content(merged, address));
        let (mut set, mut removed) = (Vec::new(), Vec::new());
        for change in changes
            .into_iter()
            .filter(|change| named.covers(&change.path))
        {
            match (change.kind, &change.before, &change.after) {
                _ if cause.field == "spec" && self.may_change(cause, &change.path) => {}
                (ChangeKind::Changed, Some(old), Some(new)) => {
                    differences(old, new, change.path, &mut set)
                }
                (ChangeKind::Removed, Some(old), _) if is_redefaulted(&change.path, old) => {}
                (ChangeKind::Removed, ..) => removed.push(change.path),
                _ => set.push(change.path),
            }
        }
        // What is removed is often defaulted again, so it is blamed only if nothing else is.
        [set, removed]
            .into_iter()
            .find(|paths| !paths.is_empty())
            .unwrap_or_else(|| vec![named])
    }

    fn may_change(&self, cause: &Cause, path: &Path) -> bool {
        let mut names = path.steps().iter().filter_map(|step| match step {
            Step::Field(name) => Some(name.as_str()),
            _ => None,
        });
        match self.work.address.kind().group_kind() {
            // The list differs by version, and the server's message has it.
            STATEFUL_SET => names
                .nth(1)
                .is_some_and(|name| cause.detail().contains(&format!("'{name}'"))),
            CLAIM => self.is_bound() && changes_once_bound(path),
            ("", "Pod") => names.any(|name| MUTABLE_IN_POD.contains(&name)),
            _ => false,
        }
    }

    fn is_bound(&self) -> bool {
        self.live
            .as_ref()
            .is_some_and(|claim| claim["status"]["phase"] == "Bound")
    }

    fn only_awaits_binding(&self, paths: &[Path], merged: &Value) -> bool {
        let size = |claim: Option<&Value>| {
            claim
                .map_or("", |it| {
                    it["spec"]["resources"]["requests"]["storage"].text()
                })
                .to_owned()
        };
        self.work.address.kind().group_kind() == CLAIM
            && !self.is_bound()
            && paths.iter().all(changes_once_bound)
            && compare_quantities(&size(Some(merged)), &size(self.live.as_ref()))
                != Some(Ordering::Less)
    }
}

fn changes_once_bound(path: &Path) -> bool {
    *path == requested_size() || *path == Path::fields(["spec", "volumeAttributesClassName"])
}

fn is_redefaulted(path: &Path, old: &Value) -> bool {
    REDEFAULTED
        .iter()
        .any(|(field, default)| *path == Path::fields(["spec", field]) && old == default)
}

/// Where `new` says otherwise than `old`, within an atomic value. What `new` merely lacks there is
/// taken for a default, since the server fills those in before it compares.
fn differences(old: &Value, new: &Value, at: Path, found: &mut Vec<Path>) {
    match (old, new) {
        (Value::Object(_), Value::Object(fields)) => {
            fields
                .iter()
                .for_each(|(key, new)| differences(&old[key], new, at.field(key), found));
        }
        (Value::Array(olds), Value::Array(news))
            if olds.len() == news.len() && news.iter().all(Value::is_object) =>
        {
            for (index, (old, new)) in olds.iter().zip(news).enumerate() {
                differences(old, new, at.child(Step::Index(index)), found);
            }
        }
        _ if old != new => found.push(at),
        _ => {}
    }
}
