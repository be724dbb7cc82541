//! The record that carries an object over the gap of a recreate.
//!
//! It is stored before the old object is deleted, so that any later call can
//! finish the work. Clusters hold what this file writes.

use std::borrow::Cow;

use applyd_api::v1::{ApplyError, ErrorKind, FieldPolicy};
use applyd_merge::{BASE64, Path};
use base64::Engine;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::address::{Address, Collection};
use crate::deletion::Deletion;
use crate::digest::stable_hash;
use crate::error::{Detail, failure};
use crate::identity::CONFIG_MAP;
use crate::intent::Intent;
use crate::live::Live;
use crate::object::Object;
use crate::precondition::ONLY_IF_ABSENT;
use crate::{retention, write};

/// On an object that was created while a record may exist. Its value is the uid
/// in the record that it was made from, and empty if there was none.
pub(crate) const RECREATING: &str = "applyd.io/recreating";

const MANAGER: &str = "applyd-recreate";
const FORMAT_LABEL: &str = "applyd.io/recreate-record";
const FORMAT: &str = "v1";
const KEY: &str = "record";
/// A Secret or ConfigMap holds a little more.
const MOST_BYTES: usize = 1_000_000;

/// An object as it was before a recreate deleted it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// Only its rules say which values are kept.
    manager: String,
    uid: String,
    object: Value,
    /// If not, only its kept and yielded values are there.
    is_whole: bool,
    yielded: Vec<String>,
    /// The object has its larger claim templates, and is to come back as it is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_growth: bool,
    /// The Secret or ConfigMap that holds it.
    #[serde(skip)]
    stored: Option<Live>,
}

/// What a stored record means for the object that has its name now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bearing {
    /// The object is absent, and is to be made from the record.
    Unfinished,
    /// The object was made from it.
    Finished,
    /// A create that knew nothing of the record has landed in the gap.
    Bypassed,
    /// The object itself is about to be recreated, or another manager has
    /// made it and will see to the rest.
    Pending,
}

impl Record {
    pub(crate) fn new(intent: &Intent, old: &Live, yielded: &[Path]) -> Self {
        let mut record = Self {
            manager: intent.manager().name.clone(),
            uid: old.uid().to_owned(),
            object: old.object().clone(),
            is_whole: true,
            yielded: yielded.iter().map(Path::to_string).collect(),
            is_growth: false,
            stored: None,
        };

        if record.to_json().len() > MOST_BYTES {
            let schema = intent.schema();
            let rules = intent.rules().paths_with(FieldPolicy::KeepLive);
            let kept = rules.flat_map(|rule| schema.expand(old, rule));

            record.object = intent.address().to_name().bare_manifest();
            schema.copy(old, &mut record.object, kept.chain(yielded.to_vec()));
            for field in ["labels", "ownerReferences"] {
                if let Some(marks) = old["metadata"].get(field) {
                    record.object.set_metadata(field, marks.clone());
                }
            }
            retention::copy(old, &mut record.object);
            record.is_whole = false;
        }
        record
    }

    /// For a StatefulSet that is to come back as `grown`. None if that is too large.
    pub(crate) fn of_growth(intent: &Intent, grown: &Live) -> Option<Self> {
        let record = Self {
            is_growth: true,
            ..Self::new(intent, grown, &[])
        };
        record.is_whole.then_some(record)
    }

    /// Whether the object is to come back as it is in here, whatever the manifest says.
    pub fn is_growth(&self) -> bool {
        self.is_growth
    }

    /// Where the record of this object is kept. `own_namespace` is that of
    /// applyd's credentials.
    ///
    /// Whoever can write a record can choose what applyd creates. So it is a
    /// Secret for all but ConfigMaps, and is never in a tenant's namespace for a
    /// cluster-scoped object. All managers look in the same place, or one would
    /// create the object afresh in the gap that another has made.
    pub fn address(intent: &Intent, own_namespace: &str) -> Address {
        let (address, kind) = (intent.address(), intent.kind());
        let namespace = match address.collection.namespace.as_str() {
            "" => own_namespace,
            namespace => namespace,
        };
        let collection = match kind.group_kind() {
            CONFIG_MAP => Collection::config_maps(namespace),
            _ => Collection::secrets(namespace),
        };

        let identity = json!([kind.group, kind.name, address.name]);
        collection.address(&format!("applyd-recreate-{}", stable_hash(&identity)))
    }

    /// Whether a record could bear on `live`. Of an object that exists, only a
    /// mark makes us look, so a no-op pays nothing.
    pub fn may_exist(intent: &Intent, live: Option<&Live>) -> bool {
        let options = intent.options();
        let may_be_recreated = options.recreate.is_some()
            || options.grow_claims
            || intent.rules().has(FieldPolicy::KeepLive);

        intent.address().is_object()
            && live.map_or(may_be_recreated, |it| it.annotation(RECREATING).is_some())
    }

    /// None if `stored` is no record that this release can read.
    pub fn parse(stored: Live) -> Option<Self> {
        if stored["metadata"]["labels"][FORMAT_LABEL] != FORMAT {
            return None;
        }

        let text = stored["data"][KEY].as_str()?;
        let mut record: Self = match stored["kind"].text() {
            "Secret" => serde_json::from_slice(&BASE64.decode(text).ok()?).ok()?,
            _ => serde_json::from_str(text).ok()?,
        };
        record.stored = Some(stored);
        Some(record)
    }

    /// What it means for `live`, of which [`Self::may_exist`] holds. Fails if
    /// the object has to be made from it, and by another manager.
    pub fn bearing_on(&self, intent: &Intent, live: Option<&Live>) -> Result<Bearing, ApplyError> {
        let bearing = match live {
            None => Bearing::Unfinished,
            Some(live) if live.uid() == self.uid => Bearing::Pending,
            Some(live) if live.annotation(RECREATING) == Some(&self.uid) => Bearing::Finished,
            Some(_) => Bearing::Bypassed,
        };

        if self.manager == intent.manager().name || intent.call().migrates_from(&self.manager) {
            return Ok(bearing);
        }
        match bearing {
            Bearing::Pending | Bearing::Finished => Ok(Bearing::Pending),
            Bearing::Unfinished | Bearing::Bypassed => Err(self.left_to_its_manager()),
        }
    }

    fn left_to_its_manager(&self) -> ApplyError {
        let message = format!(
            "the manager {:?} is recreating it; try again, or name that manager in \
             migrate_from to finish its work",
            self.manager
        );
        failure(ErrorKind::Stale, message).retryable()
    }

    /// The write that stores it in place of `present`. `token` makes the write
    /// a change, so that whoever stored `present` can no longer delete it.
    pub fn save<'a>(
        &self,
        intent: &Intent,
        address: &'a Address,
        present: Option<&Live>,
        token: &str,
    ) -> write::Apply<'a> {
        let text = match address.kind().name.as_str() {
            "Secret" => BASE64.encode(self.to_json()),
            _ => self.to_json(),
        };
        let version = present.map_or(ONLY_IF_ABSENT, |it| it.resource_version());

        let mut body = address.to_name().bare_manifest();
        body.set("data", json!({KEY: text}));
        body.set_metadata("labels", json!({FORMAT_LABEL: FORMAT}));
        body.set_annotation("applyd.io/attempt", Some(token.to_owned()));
        body.set_metadata("resourceVersion", version);

        // It shares the object's fate. An orphaning that was over before this
        // write makes the delete stale.
        if let Some(owner) = &intent.call().owner
            && owner.controls(&self.object)
            && intent.call().is_member(intent.item())
        {
            body.set_metadata("ownerReferences", json!([owner.reference()]));
        }

        write::Apply {
            address,
            manager: MANAGER,
            body: Cow::Owned(body),
            force: true,
            dry_run: false,
        }
    }

    /// Takes note of the reply to [`Self::save`].
    pub fn saved_as(&mut self, stored: Live) {
        self.stored = Some(stored);
    }

    /// The Secret or ConfigMap that holds it, and how that is deleted.
    pub fn stored(&self) -> Option<(&Live, Deletion)> {
        Some((self.stored.as_ref()?, Deletion::OF_THIS_VERSION))
    }

    /// Whether it can go, now that `now` has its object's name and our delete
    /// has come to nothing. Left behind, it would bring old values back some day.
    /// `is_new` says that it has replaced no other call's record.
    pub fn is_needless(&self, now: &Live, is_new: bool) -> bool {
        if now.uid() == self.uid {
            return is_new && !now.is_terminating();
        }

        now.annotation(RECREATING).is_none()
    }

    /// The old object, or of a very large one its kept values.
    pub fn object(&self) -> &Value {
        &self.object
    }

    /// The old object with the references that it would have by now. The
    /// record has shared its fate.
    pub(crate) fn as_it_would_be(&self) -> Live {
        let mut object = self.object.clone();

        if self
            .stored
            .as_ref()
            .is_some_and(|it| it.controller().is_none())
        {
            object.take_at(&["metadata", "ownerReferences"]);
        }
        object.into()
    }

    pub(crate) fn uid(&self) -> &str {
        &self.uid
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub(crate) fn is_stored(&self) -> bool {
        self.stored.is_some()
    }

    /// The fields that were left to others, as far as the rules still say so.
    pub(crate) fn yielded(&self, intent: &Intent) -> Vec<Path> {
        let is_yielded = |path: &Path| {
            let policy = intent.rules().policy(path);
            matches!(policy, Some(FieldPolicy::Yield | FieldPolicy::KeepLive))
        };

        let paths = self.yielded.iter().filter_map(|path| path.parse().ok());
        paths.filter(is_yielded).collect()
    }

    fn to_json(&self) -> String {
        json!(self).to_string()
    }
}
