//! Deleting the members of a set that are due, step by step.

use std::collections::{BTreeMap, HashSet};

use applyd_api::v1::{ApplyError, Basis, ReadyState, ResultAction};
use applyd_decide::address::Address;
use applyd_decide::bookkeeping;
use applyd_decide::deletion::held_warning;
use applyd_decide::identity::{Identity, Name};
use applyd_decide::live::Live;
use applyd_decide::object::Object;
use applyd_decide::prune::{Prune, Standing, Step};
use futures::{StreamExt, stream};
use serde_json::Value;
use tracing::Instrument;

use super::members::Members;
use crate::events::{Event, Report, Stream};
use crate::verbs::awaited::Awaited;
use crate::verbs::context::Context;
use crate::verbs::fence::Fence;
use crate::verbs::remove::{Removal, remove};

struct Member {
    address: Address,
    live: Live,
    /// It gets a result only if its delete fails.
    is_quiet: bool,
}

impl Member {
    fn gets_result(&self) -> bool {
        !self.is_quiet && !self.live.is_terminating()
    }
}

/// What is left of a member after its step.
enum Left {
    Nothing,
    Terminating,
    Spared,
    Failed,
}

pub struct Sweep<'a> {
    context: &'a Context,
    fence: &'a Fence,
    prune: Prune,
    due: BTreeMap<Step, Vec<Member>>,
}

impl<'a> Sweep<'a> {
    pub fn new(
        context: &'a Context,
        members: &'a Members,
        mut prune: Prune,
    ) -> Result<Self, ApplyError> {
        if members.is_finalizing {
            prune.begin_finalizing();
        }

        let mut due: BTreeMap<Step, Vec<Member>> = BTreeMap::new();
        for listing in members.listings()? {
            let addresses = listing
                .names()
                .map(|name| listing.collection().address(name));

            for address in addresses {
                if prune.has_applied(&address) {
                    continue;
                }
                let Some(live) = listing.get_abridged(&address.name)? else {
                    continue;
                };

                prune.meet(&address, &live);
                match prune.standing(&address, &live) {
                    Standing::Unconcerned => {}
                    Standing::Stays => prune.keep(&address.to_name()),
                    Standing::Due => {
                        let step = due.entry(prune.step(address.kind())).or_default();
                        let is_quiet = bookkeeping::is_record(&live);
                        step.push(Member {
                            address,
                            live,
                            is_quiet,
                        });
                    }
                }
            }
        }

        Ok(Self {
            context,
            fence: &members.fence,
            prune,
            due,
        })
    }

    /// For members that have had their result.
    pub fn keep_quiet_about(&mut self, reported: &HashSet<Identity>) {
        for member in self.due.values_mut().flatten() {
            member.is_quiet |= reported.contains(&member.address.to_name().identity());
        }
    }

    /// Forgets all other members, so this sweep must not [`Self::finish`].
    pub fn narrow_to(&mut self, only: &HashSet<Identity>) {
        for members in self.due.values_mut() {
            members.retain(|it| only.contains(&it.address.to_name().identity()));
        }
    }

    /// Whether it would delete nothing, and leave the inventory as it is.
    pub async fn is_idle(&self, is_put_off: bool) -> bool {
        let tenure = self.fence.tenure().await;
        let mut remaining = self.prune.remaining().clone();

        for Member { address, live, .. } in self.due.values().flatten() {
            if !is_put_off
                && !live.is_terminating()
                && self.prune.objection(address, live).is_none()
            {
                return false;
            }
            remaining.include(tenure.set(), &address.to_name());
        }
        !tenure.would_narrow(&remaining)
    }

    pub fn removes_whole_set(&self) -> bool {
        self.prune.removes_whole_set()
    }

    pub fn is_dry_run(&self) -> bool {
        self.prune.deletion().is_dry_run()
    }

    pub fn steps(&self) -> Vec<Step> {
        self.due.keys().copied().collect()
    }

    /// The members of a step that will get a result.
    pub fn names(&self, step: Step) -> Vec<Name> {
        let members = self.due.get(&step).into_iter().flatten();
        let members = members.filter(|member| member.gets_result());

        members.map(|member| member.address.to_name()).collect()
    }

    /// Deletes the members of a step. Returns those that are not yet gone.
    pub async fn delete<R: Event>(&mut self, step: Step, stream: &Stream<R>) -> Vec<Awaited> {
        let members = self.due.remove(&step).unwrap_or_default();
        let refusals = self.announce(&members).await;

        let left: Vec<Left> = stream::iter(refusals.into_iter().enumerate())
            .map(|(index, refusal)| self.delete_one(&members[index], refusal, stream))
            .buffered(self.context.concurrency)
            .collect()
            .await;

        let outlives_owner = self.fence.tenure().await.outlives_owner();
        let mut terminating = Vec::new();
        for (Member { address, live, .. }, left) in members.into_iter().zip(left) {
            match left {
                Left::Nothing => {}
                Left::Spared if outlives_owner => self.prune.leave_to_owner(&address.to_name()),
                Left::Spared | Left::Failed => self.prune.keep(&address.to_name()),
                Left::Terminating => terminating.push(Awaited::deleted(address, &live)),
            }
        }
        terminating
    }

    /// Leaves the members of a step to a later call.
    pub async fn hold_back<R: Event>(
        &mut self,
        step: Step,
        stream: &Stream<R>,
        explain: impl Fn(Report) -> Report,
    ) {
        for member in self.due.remove(&step).unwrap_or_default() {
            self.prune.keep(&member.address.to_name());

            if member.gets_result() {
                let report = match self.prune.lasting_objection(&member.address, &member.live) {
                    Some(reason) => report(&member).skipped(reason),
                    None => explain(report(&member)),
                };
                stream.result(&report, &Value::Null).await;
            }
        }
    }

    /// Keeps those of these members that are not yet gone in the inventory.
    pub fn track(&mut self, terminating: &[Awaited]) {
        for member in terminating.iter().filter(|it| !it.is(ReadyState::Gone)) {
            self.prune.track(&member.address.to_name());
        }
    }

    /// Narrows the inventory, and lets the next call in. Returns why the set is
    /// not done with, if a member may still arrive.
    pub async fn finish(mut self) -> Result<Option<String>, ApplyError> {
        if self.is_dry_run() {
            return Ok(None);
        }

        for member in self.due.values().flatten() {
            self.prune.keep(&member.address.to_name());
        }
        self.fence.release(Some(self.prune.remaining())).await?;

        let may_gain_members = self.fence.may_gain_members().await;
        let reason = "a write of an interrupted call may still land";
        Ok(may_gain_members.then(|| reason.to_owned()))
    }

    /// Announces the deletes that are about to be sent. Returns for each member
    /// what already stands in the way.
    async fn announce(&self, members: &[Member]) -> Vec<Option<ApplyError>> {
        let mut refusals = vec![None; members.len()];
        if self.is_dry_run() {
            return refusals;
        }

        let mut going = Vec::new();
        for (index, member) in members.iter().enumerate() {
            let Member { address, live, .. } = member;
            if live.is_terminating() || self.prune.objection(address, live).is_some() {
                continue;
            }

            refusals[index] = self.refused_again(member).await;
            if refusals[index].is_none() {
                going.push(index);
                self.context
                    .watches
                    .let_go(self.fence.tenure().await.set(), address);
            }
        }

        let objects: Vec<&Live> = going.iter().map(|&it| &members[it].live).collect();
        if !objects.is_empty()
            && let Err(error) = self.fence.announce(&objects).await
        {
            for index in going {
                refusals[index] = Some(error.clone());
            }
        }
        refusals
    }

    /// A delete that has failed before is tried as a dry run first. Writing the
    /// lease for it each time could wake the operator for ever.
    async fn refused_again(&self, member: &Member) -> Option<ApplyError> {
        if self.fence.is_held() || !self.fence.tenure().await.was_refused(&member.live) {
            return None;
        }

        let dry_run = self.prune.deletion().as_dry_run();
        match self
            .context
            .session
            .delete(&dry_run.request(&member.address, &member.live))
            .await
        {
            Err(refusal) if !refusal.is_stale() => Some(refusal.into()),
            _ => None,
        }
    }

    async fn delete_one<R: Event>(
        &self,
        member: &Member,
        refusal: Option<ApplyError>,
        stream: &Stream<R>,
    ) -> Left {
        let Member { address, live, .. } = member;
        if live.is_terminating() {
            return Left::Terminating;
        }

        let deletion = self.prune.deletion();
        let (session, fence) = (&self.context.session, Some(self.fence));
        let objection = |live: &Live| self.prune.objection(address, live);
        let removal = match refusal {
            Some(error) => Err(error),
            None => {
                let span = tracing::info_span!("object", object = %address.to_name());
                let removal = remove(session, fence, address, live, deletion, objection);
                removal.instrument(span).await
            }
        };

        if !deletion.is_dry_run() {
            self.context.memory.invalidate(address);
        }
        let (report, left) = match removal {
            Ok(Removal::AlreadyGone) => return Left::Nothing,
            Ok(Removal::Deleted(None)) => (report(member), Left::Nothing),
            Ok(Removal::Deleted(Some(held))) => {
                let mut report = report(member);
                report.warnings.extend(held_warning(address.kind(), &held));
                (report, Left::Terminating)
            }
            Ok(Removal::Spared(reason)) => (report(member).skipped(reason), Left::Spared),
            Err(error) => (report(member).failed(error), Left::Failed),
        };

        if member.is_quiet && report.result.is_ok() {
            stream.log(&report);
        } else {
            stream.result(&report, &Value::Null).await;
        }
        left
    }
}

fn report(member: &Member) -> Report {
    Report {
        result: Ok((ResultAction::Deleted, Basis::Server)),
        live: Some(member.live.clone()),
        ..Report::new(member.address.to_name())
    }
}
