//! The way of one write, from its request to its answer.

use http::StatusCode;
use serde_json::Value;

use super::admit::admission;
use super::delete::{self, Deletion};
use super::request::{Change, Write};
use super::scale;
use crate::access::Right;
use crate::admission::{Admission, Attempt};
use crate::catalog::Typing;
use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::lifecycle::{self, Part};
use crate::lock::Held;
use crate::status::{Result, Status};
use crate::stored::Stored;

/// A webhook that itself changes the object would otherwise be called for ever.
const MOST_TRIES: usize = 100;

pub struct Written {
    pub object: Stored,
    pub created: bool,
}

impl Write<'_> {
    pub fn run(self, cluster: &mut Held, change: Change) -> Result<Written> {
        if !Admission::is_configured(cluster) && !self.resource.converts_by_webhook() {
            return self.try_change(cluster, change);
        }
        self.until_not_overtaken(cluster, |cluster| self.try_change(cluster, change.clone()))
    }

    /// The body of the reply.
    pub fn delete(self, cluster: &mut Held, deletion: &Deletion) -> Result<Value> {
        self.until_not_overtaken(cluster, |cluster| self.try_delete(cluster, deletion))
    }

    /// While a write waits for a webhook, another may change its object. It then starts again.
    fn until_not_overtaken<T>(
        self,
        cluster: &mut Held,
        write: impl Fn(&mut Held) -> Result<T>,
    ) -> Result<T> {
        for _ in 1..MOST_TRIES {
            let version = version_at(cluster, self.key);

            match write(cluster) {
                Err(it)
                    if it.code == StatusCode::CONFLICT
                        && version != version_at(cluster, self.key) => {}
                Err(it) if it.is_worth_another_try => {}
                outcome => return outcome,
            }
        }
        write(cluster)
    }

    pub(super) fn check_not_overtaken(self, cluster: &Cluster, live: &Value) -> Result<()> {
        if version_at(cluster, self.key).as_deref() == Some(live.text("metadata.resourceVersion")) {
            return Ok(());
        }
        Err(self.resource.changed_meanwhile(&self.key.name))
    }

    fn try_change(self, cluster: &mut Held, change: Change) -> Result<Written> {
        let typing = self.resource.typing()?;
        let (stored, verb) = (cluster.store.get(self.key), change.verb());

        let object = match &stored {
            Some(stored) => self.update(cluster, &typing, stored, change)?,
            None if self.may_create(&change) => self.create(cluster, &typing, change)?,
            None => return Err(self.refuse_absent(&typing, change)),
        };

        let key = self
            .resource
            .key(&self.key.namespace, object.text("metadata.name"));
        let before = stored
            .as_ref()
            .map(|it| it.text("metadata.resourceVersion"));
        let changed = before != version_at(cluster, &key).as_deref();
        self.note(cluster, verb, &key, self.part.subresource(), changed);

        Ok(Written {
            object,
            created: stored.is_none(),
        })
    }

    fn try_delete(self, cluster: &mut Held, deletion: &Deletion) -> Result<Value> {
        let Self { resource, key, .. } = self;
        let stored = cluster
            .store
            .get(key)
            .ok_or_else(|| resource.not_found(&key.name))?;

        if Admission::is_configured(cluster) {
            let live = self.converting(cluster, || resource.view(&stored))?;
            let attempt = self.attempt(Some(&live)).map(|it| Attempt {
                operation: "DELETE",
                ..it
            });
            let admission = admission(cluster, attempt);

            admission.mutate(cluster, &mut Value::Null, |_| Ok(()))?;
            admission.validate(cluster, &Value::Null)?;
            self.check_not_overtaken(cluster, &live)?;
        }

        let revision = cluster.store.revision();
        let answer = deletion.answer(&mut cluster.store, resource, key)?;
        let changed = cluster.store.revision() != revision;
        self.note(cluster, "delete", key, "", changed);

        if !answer.has("metadata.name") {
            return Ok(answer);
        }
        self.converting(cluster, || resource.view_owned(answer))
    }

    /// Lets go of the cluster if the conversion may call a webhook.
    pub(super) fn converting<T>(self, cluster: &mut Held, convert: impl FnOnce() -> T) -> T {
        if self.resource.converts_by_webhook() {
            cluster.released(convert)
        } else {
            convert()
        }
    }

    fn may_create(self, change: &Change) -> bool {
        match change {
            _ if self.part != Part::Whole => false,
            Change::Create(_) | Change::Apply(_) => true,
            Change::Replace(_) => lifecycle::is_created_by_replace(self.resource),
            _ => false,
        }
    }

    fn refuse_absent(self, typing: &Typing, change: Change) -> Status {
        // The body of a replace is read before its object is looked for.
        if let (Change::Replace(_), Part::Whole | Part::Status) = (&change, self.part)
            && let Err(refusal) = self.propose(typing, None, change)
            && refusal.code == StatusCode::BAD_REQUEST
        {
            return refusal;
        }

        self.resource.not_found(&self.key.name)
    }

    fn create(self, cluster: &mut Held, typing: &Typing, change: Change) -> Result<Stored> {
        let proposal = self.propose(typing, None, change)?;

        // An apply or a replace that creates takes that right as well.
        if let Some(user) = self.user.filter(|_| !proposal.by_create) {
            let right = Right::new("create", &self.resource.group, &self.resource.plural);
            let Key {
                namespace, name, ..
            } = self.key;
            let is_namespace = self.resource.builtin_kind() == "Namespace";
            cluster.authorize(
                user,
                &right.on(if is_namespace { name } else { namespace }, name),
            )?;
        }
        self.commit_new(cluster, typing, proposal)
    }

    fn update(
        self,
        cluster: &mut Held,
        typing: &Typing,
        stored: &Stored,
        change: Change,
    ) -> Result<Stored> {
        let live = self.converting(cluster, || self.resource.view(stored))?;

        if self.part == Part::Scale {
            let wanted = self.propose_scale(cluster, &live, change)?;
            let parent = self.commit_change(cluster, typing, wanted, &live)?;
            return Ok(scale::view(self.resource, &parent).into());
        }

        let proposal = self.propose(typing, Some(&live), change)?;
        let object = self.commit_change(cluster, typing, proposal.object, &live)?;

        let is_gone =
            live.has("metadata.deletionTimestamp") && delete::is_released(self.key, &object);
        if !is_gone {
            return Ok(object);
        }

        // The write that drops the last finalizer is answered with an object
        // that was never stored.
        let mut answer = object.into_value();
        for (field, value) in proposal.hollow_metadata {
            answer.set_if_absent(&format!("metadata.{field}"), value);
        }

        Ok(answer.into())
    }
}

fn version_at(cluster: &Cluster, key: &Key) -> Option<String> {
    let stored = cluster.store.get(key)?;
    Some(stored.text("metadata.resourceVersion").to_owned())
}
