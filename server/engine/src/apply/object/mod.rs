//! Applying one object: look up live, normalise, rules, skip?, send, explain.

mod attempt;
mod conditions;
mod conflict;
mod definition;
mod drift;
mod explain;
mod handover;
mod immutable;
mod judge;
mod keep_live;
mod ownership;
mod recreate;
mod scale;
mod skip;
mod takeover;

use std::{sync::Arc, time::Duration};

use applyd_api::v1::{ApplyError, Basis, Resolution, ResultAction};
use applyd_merge::{Manager, Schema};
use serde_json::Value;

use self::{
    attempt::{Attempt, Outcome, Setback},
    skip::Memory,
};
use super::{Rules, call::Call, pass::Precedents, reads::Reads};
use crate::{
    cluster::{Address, Freshness},
    comparison::Comparison,
    failure::contended,
    identity::{CRD, STORAGE_CLASS, Subresource},
    normalise::normalise,
    object::{Object, applier, is_entry_of},
    plan::Item,
    readiness::assess,
    removal::ROUNDS,
    report::Report,
};

/// All that stays the same while one object is tried, perhaps several times.
struct Work {
    call: Arc<Call>,
    item: Arc<Item>,
    precedents: Arc<Precedents>,
    address: Address,
    manager: Manager,
    schema: Schema,
    rules: Rules,
    /// The manifest, normalised.
    desired: Value,
    dry_run: bool,
}

pub async fn apply(
    call: &Arc<Call>,
    item: &Arc<Item>,
    dry_run: bool,
    precedents: &Arc<Precedents>,
    reads: &Reads<'_>,
) -> Report {
    let mut report = Report::of(item, Ok((ResultAction::Unchanged, Basis::Server)));
    report.returns_object = call.return_objects;
    let ended = async {
        let work = Work::prepare(call, item, dry_run, precedents, &mut report.warnings).await?;
        Arc::new(work).run(reads, &mut report).await
    };
    if let Err(error) = ended.await {
        report.ending = Err(error);
        report.readiness = None;
    }
    report
}

impl Work {
    async fn prepare(
        call: &Arc<Call>,
        item: &Arc<Item>,
        dry_run: bool,
        precedents: &Arc<Precedents>,
        warnings: &mut Vec<String>,
    ) -> Result<Self, ApplyError> {
        let (address, session) = (item.address.clone()?, &call.session);
        let kind = address.kind();
        let normalised = |schema: Schema| {
            let mut desired = item.object.clone();
            let warnings = normalise(&mut desired, &address, &schema);
            (schema, desired, warnings)
        };
        let (schema, desired, notes) = match precedents.redefined(kind) {
            Some(schema) => normalised(schema.clone()),
            None => match normalised(session.schema(kind, Freshness::Recent).await?) {
                (schema, desired, Ok(notes)) if schema.check(&desired).is_empty() => {
                    (schema, desired, Ok(notes))
                }
                // What does not fit may be newer than the schema that we remember.
                _ => normalised(session.schema(kind, session.this_call()).await?),
            },
        };
        warnings.extend(notes?);
        warnings.extend(ownership::unreachable_owner_warning(call, item));
        Ok(Self {
            call: Arc::clone(call),
            item: Arc::clone(item),
            precedents: Arc::clone(precedents),
            manager: applier(&call.manager, address.subresource.as_str()),
            rules: item.options.rules.for_kind(kind),
            address,
            schema,
            desired,
            dry_run,
        })
    }

    async fn run(
        self: Arc<Self>,
        reads: &Reads<'_>,
        report: &mut Report,
    ) -> Result<(), ApplyError> {
        let memory = Memory::consult(&self);
        if memory.answers_unread(report) {
            return Ok(());
        }
        report.live = reads.live(&self.address).await?;
        if self.address.subresource == Subresource::Scale {
            Box::pin(scale::apply(&self, report)).await?;
            self.assess(report).await;
        } else if !memory.answers_after_read(report).await {
            Box::pin(self.send(&memory, report)).await?;
        }
        if self.call.report_drift {
            report.drift = report
                .live
                .as_ref()
                .map(|live| drift::find(&self, live))
                .unwrap_or_default();
        }
        Ok(())
    }

    /// Tries until an attempt is not overtaken by another writer.
    async fn send(
        self: &Arc<Self>,
        memory: &Memory<'_>,
        report: &mut Report,
    ) -> Result<(), ApplyError> {
        // What to compare with, if a write of ours may already be part of what a later read finds.
        let mut baseline = None;
        for round in 0..ROUNDS {
            let mut attempt = Attempt::new(Arc::clone(self), report.live.take(), round);
            let ended = match attempt.run(memory.expects_no_op() && round == 0).await {
                Ok(outcome) => Ok(outcome),
                Err(Setback::Failed(error)) => Err(error),
                Err(Setback::Refused(refusal)) => Err(refusal.into()),
                Err(Setback::Raced) => {
                    if attempt.may_have_landed {
                        baseline.get_or_insert(attempt.live);
                    }
                    // Jitter parts writers that would otherwise collide again.
                    tokio::time::sleep(Duration::from_millis(fastrand::u64(..=10 * round as u64)))
                        .await;
                    report.live = self.call.session.get(&self.address.object()).await?;
                    continue;
                }
            };
            let own_warnings = report.warnings.len();
            report.warnings.append(&mut attempt.warnings);
            report.conflicts = attempt.conflicts;
            drop(attempt.body);
            let outcome = match ended {
                Ok(outcome) => outcome,
                Err(error) => {
                    self.doubt_proofs();
                    report.live = attempt.live;
                    return Err(error);
                }
            };
            let before = baseline.unwrap_or(attempt.live);
            self.conclude(before.as_ref(), outcome, report).await?;
            memory.note(before.as_ref(), report, own_warnings);
            return Ok(());
        }
        Err(contended())
    }

    async fn conclude(
        &self,
        before: Option<&Value>,
        outcome: Outcome,
        report: &mut Report,
    ) -> Result<(), ApplyError> {
        let comparison = self.compare(before, &outcome);
        let is_forced = report
            .conflicts
            .iter()
            .any(|conflict| conflict.resolution == Resolution::Forced);
        let action = match before {
            _ if outcome.recreated => ResultAction::Recreated,
            None if self.address.subresource == Subresource::None => ResultAction::Created,
            Some(before) if !is_forced && self.is_no_op(before, &outcome, &comparison) => {
                ResultAction::Unchanged
            }
            _ => ResultAction::Configured,
        };
        report.ending = Ok((action, outcome.basis));
        report.comparison = Some(comparison);
        let live = report.live.insert(outcome.object);
        if !self.dry_run && action != ResultAction::Unchanged {
            match self.address.kind().group_kind() {
                CRD => definition::await_served(&self.call.session, &self.address, live).await?,
                STORAGE_CLASS => self.call.session.forget_storage_class(&self.address.name),
                _ => {}
            }
        }
        self.assess(report).await;
        Ok(())
    }

    fn compare(&self, before: Option<&Value>, outcome: &Outcome) -> Comparison {
        let comparison = Comparison::new(&self.schema, &self.address, before, &outcome.object);
        match before.filter(|_| !outcome.rewrote_owners && !outcome.recreated) {
            Some(live) => comparison.without_foreign_writes(
                &self.schema,
                &self.manager,
                live,
                &outcome.object,
            ),
            None => comparison,
        }
    }

    /// Neither a value nor our ownership changes. The time and order of managedFields may.
    fn is_no_op(&self, before: &Value, outcome: &Outcome, comparison: &Comparison) -> bool {
        let [old, new] = [before, &outcome.object].map(|object| {
            let mut entries = object["metadata"]["managedFields"].items().iter();
            entries
                .find(|entry| is_entry_of(entry, &self.manager))
                .map(|it| (&it["apiVersion"], &it["fieldsV1"]))
        });
        comparison.changes.is_empty() && !outcome.rewrote_owners && old == new
    }

    /// Called before each write, since a cancelled call would never get to it afterwards.
    fn doubt_proofs(&self) {
        self.call.engine.proofs.doubt(&self.address);
    }

    async fn assess(&self, report: &mut Report) {
        if let Some(live) = &report.live {
            report.readiness = Some(
                assess(
                    &self.call.session,
                    self.address.kind(),
                    live,
                    Freshness::Recent,
                )
                .await,
            );
        }
    }
}
