//! Which of a set's members go, and their deletion.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use applyd_api::v1::{ApplyError, ApplyResponse, Basis, ResultAction};
use applyd_merge::Path;
use futures::{StreamExt, stream};
use serde_json::Value;
use tracing::Instrument;

use super::{Survey, set_label, set_of};
use crate::{
    apply::call::Call,
    cluster::Address,
    failure::Detail,
    identity::{CRD, Identity, NAMESPACE, Name},
    object::{Object, Owners, applier},
    order::{Stage, defined_kind},
    plan::Item,
    removal::{Removal, Terms, bears_data, remove},
    report::{Report, Reporter},
    wait::Awaited,
};

struct Candidate {
    address: Address,
    live: Value,
}

/// What the objects that stay need.
#[derive(Default)]
struct Needs {
    namespaces: BTreeSet<String>,
    kinds: BTreeSet<(String, String)>,
}

impl Needs {
    fn add(
        &mut self,
        Name {
            kind, namespace, ..
        }: &Name,
    ) {
        self.namespaces.insert(namespace.clone());
        self.kinds.insert((kind.group.clone(), kind.name.clone()));
    }

    fn include(&self, address: &Address, live: &Value) -> bool {
        let (group, kind) = defined_kind(live);
        match address.kind().group_kind() {
            NAMESPACE => self.namespaces.contains(&address.name),
            CRD => self.kinds.contains(&(group.to_owned(), kind.to_owned())),
            _ => false,
        }
    }
}

impl Survey {
    /// To be called only once every object is applied, and ready if that was asked for.
    pub async fn prune(
        mut self,
        call: &Call,
        items: &[Arc<Item>],
        applied: &[Awaited],
        reporter: &Reporter<ApplyResponse>,
    ) -> Result<(), ApplyError> {
        if let Some(error) = self.blind_spot.take() {
            return Err(error);
        }
        let candidates = self.candidates(call, items, applied)?;
        let mut inventory = self.wanted.clone();
        let mut needs = Needs::default();
        items
            .iter()
            .map(|item| &item.name)
            .chain(call.owner.as_ref().map(|it| &it.name))
            .for_each(|it| needs.add(it));

        for stage in
            candidates.chunk_by(|a, b| Stage::of(a.address.kind()) == Stage::of(b.address.kind()))
        {
            if !inventory.kinds.is_empty() {
                needs.namespaces.insert(self.set.namespace().to_owned());
            }
            let work = stream::iter(0..stage.len())
                .map(|index| self.prune_one(call, &stage[index], &needs, reporter));
            let staying: Vec<_> = work
                .buffer_unordered(call.engine.concurrency)
                .collect()
                .await;
            for name in staying.iter().flatten() {
                self.set.include(&mut inventory, name);
                needs.add(name);
            }
        }
        if call.dry_run || self.parent.is_null() {
            return Ok(());
        }
        let narrowed = if inventory.kinds.is_empty() {
            self.remove_parent(call).await
        } else {
            // If another call has widened the inventory meanwhile, it has to stay wide.
            self.record(call, &inventory).await.or_else(|it| {
                if it.is_stale() {
                    Ok(())
                } else {
                    Err(it.into())
                }
            })
        };
        narrowed.map_err(|error| error.about(self.set.parent.to_name()))
    }

    /// The members that the call lacks, in the order of deletion.
    fn candidates(
        &self,
        call: &Call,
        items: &[Arc<Item>],
        applied: &[Awaited],
    ) -> Result<Vec<Candidate>, ApplyError> {
        let named: HashSet<Identity> = items.iter().map(|item| item.name.identity()).collect();
        // One object can be served under two groups.
        let owner_uid = call.owner.iter().map(|owner| owner.uid.as_str());
        let uids: HashSet<&str> = applied
            .iter()
            .map(|object| object.uid.as_str())
            .chain(owner_uid)
            .collect();
        let mut candidates = Vec::new();
        for (collection, listing) in &self.members {
            for address in listing.names().map(|name| collection.address(name)) {
                if !named.contains(&address.to_name().identity())
                    && let Some(live) = listing.get(&address.name)?
                    && !uids.contains(live.uid())
                    && !live.is_terminating()
                    && self.is_member(call, &live)
                {
                    candidates.push(Candidate { address, live });
                }
            }
        }
        candidates.sort_by_cached_key(|it| {
            (
                Reverse(Stage::of(it.address.kind())),
                it.address.to_name().identity(),
            )
        });
        Ok(candidates)
    }

    /// The label alone proves nothing: controllers copy labels, to Endpoints for one.
    fn is_member(&self, call: &Call, live: &Value) -> bool {
        set_of(live) == Some(&self.set.id)
            && live
                .owners()
                .fields_of(&applier(&call.manager, ""))
                .contains(&set_label())
    }

    fn objection(
        &self,
        call: &Call,
        address: &Address,
        live: &Value,
        needs: &Needs,
    ) -> Option<String> {
        let is_foreign = |controller: &Value| match &call.owner {
            Some(owner) => !owner.is_named_by(controller),
            None => !live
                .owners()
                .fields_of(&applier(&call.manager, ""))
                .touches(&Path::fields(["metadata", "ownerReferences"])),
        };
        let reason = if !self.is_member(call, live) {
            "it has just left the set"
        } else if live.controller().is_some_and(is_foreign) {
            "another object controls it"
        } else if needs.include(address, live) {
            "an object that stays needs it"
        } else if bears_data(address.kind(), live) && !self.options.allow_data_loss {
            "that would lose data; set allow_data_loss to delete it, or apply it with retain to keep it"
        } else {
            return None;
        };
        Some(format!("it is not pruned, because {reason}"))
    }

    /// Returns the object's name if it stays.
    async fn prune_one(
        &self,
        call: &Call,
        Candidate { address, live }: &Candidate,
        needs: &Needs,
        reporter: &Reporter<ApplyResponse>,
    ) -> Option<Name> {
        let name = address.to_name();
        let terms = Terms {
            guard_version: true,
            dry_run: call.dry_run,
            ..Terms::default()
        };
        let objection = |live: &Value| Ok(self.objection(call, address, live, needs));
        let removal = remove(&call.session, address, live, terms, objection);
        let deleted = Report {
            live: Some(live.clone()),
            ..Report::new(name.clone(), Ok((ResultAction::Deleted, Basis::Server)))
        };
        let report = match removal
            .instrument(tracing::info_span!("object", object = %name))
            .await
        {
            Ok(Removal::AlreadyGone) => return None,
            Ok(Removal::Deleted(_)) => deleted,
            Ok(Removal::Spared(reason)) => deleted.skipped(reason),
            Err(error) => Report {
                ending: Err(error),
                ..deleted
            },
        };
        if !call.dry_run {
            call.engine.proofs.doubt(address);
        }
        reporter.result(&report, &Value::Null).await;
        (report.action() != ResultAction::Deleted).then_some(name)
    }

    async fn remove_parent(&self, call: &Call) -> Result<(), ApplyError> {
        let seen = self.parent.resource_version();
        let widened = |now: &Value| Ok((now.resource_version() != seen).then(String::new));
        let terms = Terms {
            guard_version: true,
            ..Terms::default()
        };
        if let Removal::Deleted(_) = remove(
            &call.session,
            &self.set.parent,
            &self.parent,
            terms,
            widened,
        )
        .await?
        {
            tracing::info!(object = %self.set.parent.to_name(), "deleted an empty set's inventory");
        }
        Ok(())
    }
}
