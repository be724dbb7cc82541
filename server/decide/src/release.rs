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
use crate::error::invalid;
use crate::hook::{Hook, is_hook};
use crate::identity::{SECRET, Subresource};
use crate::item::{Item, ManifestOptions};
use crate::live::Live;
use crate::managers::{Managers, applier};
use crate::object::Object;
use crate::order::{self, Outsiders};
use crate::ownership::{has_marks, home_of_default_account, is_callers};
use crate::request::ApplyOptions;
use crate::stage::Stage;
use crate::{bookkeeping, keep_mark};

const INSTALL: &str = "install";
const UPGRADE: &str = "upgrade";
const DUE: &str = "due";
const DONE: &str = "done";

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
            let has_run = data["hooks"] == DONE;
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

    /// Whether it is for the chart's objects to tell. An install stays one
    /// until its hooks have run, whatever changes meanwhile.
    pub fn may_be_upgrade(&self) -> bool {
        let is_installing =
            |it: &Live| it["data"]["event"] == INSTALL && it["data"]["hooks"] == DUE;
        self.is_new() && !self.stored.as_ref().is_some_and(is_installing)
    }

    /// Whether `item` exists only between an install and an uninstall.
    pub fn comes_with_install(call: &ApplyOptions, item: &Item) -> bool {
        call.is_member(item)
            && !is_hook(&item.object)
            && !item.options.create_only
            && keep_mark::of(&item.object).is_none()
            && home_of_default_account(item).is_none()
            && Stage::of(&item.name.kind) != Stage::Definitions
    }

    /// Takes note that such an object exists as `live`. Says whether that makes
    /// this an upgrade, as somebody else's object of that name does not.
    pub fn note_existing(&mut self, call: &ApplyOptions, item: &Item, live: &Live) -> bool {
        let manager = applier(&call.manager, Subresource::None);
        let is_ours = is_callers(call, live) || live.managed_fields().entry(&manager).is_some();

        let is_upgrade = is_ours || call.adopt || item.options.adopt;
        if is_upgrade {
            UPGRADE.clone_into(&mut self.event);
        }
        is_upgrade
    }

    /// Refuses what would be another call once its hooks have run.
    pub fn check(call: &ApplyOptions, items: &[Item]) -> Result<(), ApplyError> {
        let governed = || items.iter().filter(|item| call.governs(item));

        if governed().all(|item| is_hook(&item.object)) {
            return Err(invalid("helm_hooks needs an object that is no hook"));
        }
        match governed().find(|item| item.restarts_others && is_hook(&item.object)) {
            Some(hook) => Err(hook.blame(invalid("it is a hook, so restart_on cannot name it"))),
            None => Ok(()),
        }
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
            "hooks": if self.has_run { DONE } else { DUE },
        });
        bookkeeping::item(
            self.address.clone(),
            self.stored(),
            data,
            &ManifestOptions::default(),
        )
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
