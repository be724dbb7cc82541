//! `helm_hooks`: which hooks of a chart are due.
//!
//! Helm runs hooks when someone installs or upgrades. A reconcile has no such
//! moment, so each change of the manifests counts as one, and a record in the
//! cluster says whether its hooks have run. Clusters hold that record.

use std::sync::Arc;

use applyd_api::v1::{ApplyError, FieldPolicy};
use applyd_merge::Schema;
use serde_json::{Value, json};

use crate::address::Address;
use crate::digest::{stable_hash, without_nulls};
use crate::hook::{Hook, is_hook};
use crate::identity::SECRET;
use crate::item::Item;
use crate::live::Live;
use crate::object::Object;
use crate::order::{self, Outsiders};
use crate::ownership::has_marks;
use crate::request::ApplyOptions;
use crate::stage::Stage;
use crate::{bookkeeping, keep_mark};

const INSTALL: &str = "install";
const UPGRADE: &str = "upgrade";

/// One revision of a set's manifests.
#[derive(Clone, Debug)]
pub struct Release {
    address: Address,
    stored: Option<Live>,
    /// The hash of the manifests.
    content: String,
    event: String,
    revision: String,
    has_run: bool,
}

impl Release {
    /// The revision that `items` are, if the record that is `stored` at
    /// `address` has it. Otherwise an install, which `revision` names.
    pub fn of(items: &[Item], address: Address, stored: Option<Live>, revision: String) -> Self {
        let content = content(items);
        let data = stored.as_ref().map_or(&Value::Null, |it| &it["data"]);

        let (event, revision, has_run) = if data["content"] == content {
            let has_run = data["hooks"] == "done";
            (data["event"].text(), data["revision"].text(), has_run)
        } else {
            (INSTALL, revision.as_str(), false)
        };
        let (event, revision) = (event.to_owned(), revision.to_owned());

        Self {
            address,
            stored,
            content,
            event,
            revision,
            has_run,
        }
    }

    /// Whether the record has yet to say that this revision has begun.
    pub fn is_new(&self) -> bool {
        let is_stored = |it: &Live| it["data"]["revision"] == self.revision;
        !self.stored.as_ref().is_some_and(is_stored)
    }

    /// The objects of which any one, if it exists, makes a new revision an
    /// upgrade. What can be there before an install, or outlives one, does not.
    pub fn witnesses(items: &[Item]) -> impl Iterator<Item = &Address> {
        let is_witness = |item: &&Item| {
            item.is_object()
                && !is_hook(&item.object)
                && !item.options.retain
                && keep_mark::of(&item.object).is_none()
                && Stage::of(&item.name.kind) != Stage::Definitions
        };

        let witnesses = items.iter().filter(is_witness);
        witnesses.filter_map(|item| item.address.as_ref().ok())
    }

    /// Takes note that a witness exists.
    pub fn upgrade(&mut self) {
        UPGRADE.clone_into(&mut self.event);
    }

    /// Leaves out the hooks that are not due, and puts the others in order.
    pub fn arrange(&self, items: Vec<Item>) -> Result<Vec<Item>, ApplyError> {
        let mut due = Vec::with_capacity(items.len());

        for mut item in items {
            if item.is_object() && is_hook(&item.object) {
                let hook = Hook::of(&item.object, &self.event, &self.revision);
                item.hook = hook.map_err(|error| item.blame(error))?;
                if self.has_run || item.hook.is_none() {
                    continue;
                }
                Arc::make_mut(&mut item.options).run_once |= item.name.kind.finishes();
            }
            due.push(item);
        }

        // An edge to a hook that has run is met.
        order::arrange(due, Outsiders::Ignore)
    }

    /// Whether all its hooks have succeeded.
    pub fn has_run(&self) -> bool {
        self.has_run
    }

    /// Takes note that they have.
    pub fn finish(&mut self) {
        self.has_run = true;
    }

    /// Where the record is.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The record as it was last seen.
    pub fn stored(&self) -> Option<&Live> {
        self.stored.as_ref()
    }

    /// What stores the record, if that is still as it was last seen.
    pub fn record(&self) -> Result<Item, ApplyError> {
        let data = json!({
            "content": self.content,
            "event": self.event,
            "revision": self.revision,
            "hooks": if self.has_run { "done" } else { "due" },
        });
        bookkeeping::item(self.address.clone(), self.stored(), data, false)
    }

    /// Takes note of the reply to [`Self::record`].
    pub fn stored_as(&mut self, stored: Live) {
        self.stored = Some(stored);
    }

    /// Whether the record has the owner and the set of `call`.
    pub fn is_marked(&self, call: &ApplyOptions) -> bool {
        match (self.record(), &self.stored) {
            (Ok(record), Some(stored)) => has_marks(call, &record, stored),
            _ => false,
        }
    }
}

/// It leaves out what may be random in each rendering, and what is secret.
fn content(items: &[Item]) -> String {
    let schema = Schema::untyped();
    let can_run = |item: &&Item| {
        let runs_on = |event| !matches!(Hook::of(&item.object, event, ""), Ok(None));
        !is_hook(&item.object) || runs_on(INSTALL) || runs_on(UPGRADE)
    };

    let hash = |item: &Item| {
        let mut object = without_nulls(&item.object);
        if item.name.kind.group_kind() == SECRET {
            object.take_at(&["data"]);
            object.take_at(&["stringData"]);
        }

        let rules = item.options.rules.paths_with(FieldPolicy::KeepLive);
        let kept = schema.expand_all(&object, &rules.collect());
        schema.omit(&mut object, kept);
        stable_hash(&object)
    };

    let objects = items.iter().filter(|item| item.is_object());
    let mut hashes: Vec<String> = objects.filter(can_run).map(hash).collect();
    hashes.sort();
    stable_hash(&json!(hashes))
}
