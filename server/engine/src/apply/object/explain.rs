//! From the server's refusal of an apply to an error that names the fields and says what to do.

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_merge::{Manager, Path, Step, Violation, ViolationKind};
use serde_json::Value;

use super::{Work, attempt::Attempt, takeover::Takeover};
use crate::{
    cluster::{Cause, Refusal},
    failure::{Detail, absent, invalid, listed},
    identity::Subresource,
    object::{Object, api_manager, enclosing_item},
    server_path,
};

/// Tracing a fault to a leftover reads its whole list, and a message has room for few.
const MOST_TRACED: usize = 20;

impl Attempt {
    pub fn explain(&self, refusal: &Refusal, takeover: &Takeover) -> ApplyError {
        let error = refusal.to_error();
        let reworded = |better: ApplyError| ApplyError {
            http_status: error.http_status,
            ..better
        };
        match error.kind() {
            ErrorKind::Immutable => reworded(self.explain_immutability(refusal, takeover)),
            ErrorKind::Invalid if let Some(version) = refusal.removed_version() => {
                reworded(self.explain_removed_version(version))
            }
            ErrorKind::Invalid | ErrorKind::TooLarge => {
                match self.work.schema.check(&self.body).as_slice() {
                    [] => self.explain_faults(refusal, takeover, error),
                    violations => reworded(misfits(&self.work, violations)),
                }
            }
            ErrorKind::NotFound if self.work.address.subresource != Subresource::None => {
                uncreated()
            }
            ErrorKind::NotFound
                if refusal
                    .missing()
                    .is_some_and(|(word, _)| word == "namespaces") =>
            {
                ApplyError {
                    message: format!("{}; create it, or add it to this call", error.message),
                    ..error
                }
            }
            _ => error,
        }
    }

    /// What the server validated, as near as we can tell: its indexes are into this.
    pub fn forced_merge(&self, takeover: &Takeover) -> Value {
        let live = takeover.carried_out_on(&self.work.schema, self.live.as_ref());
        self.merge(live.as_ref(), true)
            .unwrap_or_else(|_| self.body.clone())
    }

    fn explain_faults(
        &self,
        refusal: &Refusal,
        takeover: &Takeover,
        error: ApplyError,
    ) -> ApplyError {
        let merged = self.forced_merge(takeover);
        let (mut sentences, mut paths) = (Vec::new(), Vec::new());
        for cause in refusal.faults() {
            let Some(path) = server_path::resolve(&self.work.schema, &merged, &cause.field) else {
                sentences.push(cause.summary().to_owned());
                continue;
            };
            let mut sentence = format!("{path}: {}", cause.summary());
            let leftover = if sentences.len() < MOST_TRACED {
                self.leftover(cause, &path, takeover)
            } else {
                None
            };
            paths.push(path);
            if let Some((leftover, manager)) = leftover {
                let owner = api_manager(manager);
                sentence += &format!(
                    ". {leftover} is left over from {owner}; name it in migrate_from to remove that"
                );
                paths.push(leftover);
            }
            sentences.push(sentence);
        }
        sentences.dedup();
        let message = if sentences.is_empty() {
            error.message.clone()
        } else {
            listed(sentences, "; ")
        };
        ApplyError { message, ..error }.at(&paths)
    }

    /// A field that the manifest lacks and another manager keeps alive, and that `cause` objects to.
    fn leftover<'a>(
        &self,
        cause: &Cause,
        path: &Path,
        takeover: &'a Takeover,
    ) -> Option<(Path, &'a Manager)> {
        let (schema, live) = (&self.work.schema, self.live.as_ref()?);
        let place = if cause.is_duplicate() {
            enclosing_item(path)?
        } else {
            path.clone()
        };
        let parent = place.parent()?;
        let [in_live, in_body] = [live, &self.body].map(|object| schema.finder(object));
        let neighbours = match in_live.get(&parent)? {
            Value::Object(fields) => fields.keys().map(|key| parent.field(key)).collect(),
            _ => schema.expand(live, &parent.child(Step::AnyItem)),
        };
        let is_meant = |other: &Path| match other.steps().last() {
            _ if *other == place => true,
            Some(Step::Field(name)) if cause.detail().contains(&format!("`{name}`")) => true,
            _ => cause.is_clash() && in_live.get(other).is_some_and(Value::is_object),
        };
        let mut absent = neighbours
            .into_iter()
            .filter(|other| is_meant(other) && !in_body.has(other));
        let others = || {
            takeover
                .owners
                .entries
                .iter()
                .filter(|entry| entry.manager != self.work.manager)
        };
        absent.find_map(|other| {
            let owner = others().find(|entry| entry.fields.touches(&other))?;
            Some((other, &owner.manager))
        })
    }

    fn explain_removed_version(&self, version: &str) -> ApplyError {
        let entries = self
            .live
            .as_ref()
            .map(Object::owners)
            .unwrap_or_default()
            .entries;
        let stale = entries.iter().filter(|entry| entry.api_version == version);
        let managers = listed(stale.map(|entry| api_manager(&entry.manager)), ", ");
        invalid(format!(
            "the managedFields entry of {managers} is at {version}, which the CRD no longer has. Name that \
             manager in migrate_from to move its fields to ours, or patch the entry's apiVersion"
        ))
        .at([&Path::fields(["metadata", "managedFields"])])
    }
}

pub fn uncreated() -> ApplyError {
    let message = "it does not exist, and a subresource never creates it; apply the object first";
    ApplyError {
        message: message.to_owned(),
        ..absent()
    }
}

/// The server reports one such fault at a time, as a 500, and may quote a secret in it.
pub fn misfits(work: &Work, violations: &[Violation]) -> ApplyError {
    let desired = work.schema.finder(&work.desired);
    let sentences = violations.iter().map(|violation| {
        let value = desired.get(&violation.path);
        let is_bare = value.is_some_and(|value| value.is_number() || value.is_boolean());
        match violation.kind {
            ViolationKind::UnknownField
                if let Some(field) = nearest_field(work, &violation.path) =>
            {
                format!("{violation}; did you mean {field}?")
            }
            ViolationKind::WrongType { expected: "string" } if is_bare => {
                format!("{violation}; quote the value")
            }
            _ => violation.to_string(),
        }
    });
    invalid(listed(sentences, "; ")).at(violations.iter().map(|violation| &violation.path))
}

fn nearest_field<'a>(work: &'a Work, unknown: &Path) -> Option<&'a str> {
    let Some(Step::Field(typed)) = unknown.steps().last() else {
        return None;
    };
    let fields: Vec<&str> = work.schema.at(&unknown.parent()?)?.field_names().collect();
    let bare = |name: &str| name.replace(['_', '-'], "").to_lowercase();
    let respelt = fields
        .iter()
        .copied()
        .find(|field| bare(field) == bare(typed));
    respelt.or_else(|| {
        let closest = similar::get_close_matches(typed.as_str(), &fields, 1, 0.75).pop()?;
        fields.iter().copied().find(|field| *field == closest)
    })
}
