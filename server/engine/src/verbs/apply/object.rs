//! One object, from its manifest to its report.

use std::sync::Arc;

use applyd_api::v1::{ApplyError, Basis, ErrorKind, ResultAction};
use applyd_decide::identity::{CRD, STORAGE_CLASS, Subresource};
use applyd_decide::intent::{Intent, Pass};
use applyd_decide::item::Item;
use applyd_decide::live::Live;
use applyd_decide::outcome::Applied;
use applyd_decide::round::Round;
use applyd_decide::{drift, ownership};
use serde_json::json;

use super::attempt::attempt;
use super::reads::Reads;
use super::sender::Sender;
use super::{definition, scale};
use crate::cluster::{Freshness, Session};
use crate::events::Report;
use crate::memory::{NoOp, Proof, Recall};
use crate::verbs::context::Context;
use crate::verbs::race::{GuardedWrite, retry_lost_races};
use crate::verbs::readiness::readiness_of;

pub async fn apply(context: &Context, pass: &Pass, item: &Arc<Item>, reads: &Reads<'_>) -> Report {
    let report = apply_as_given(context, pass, item, reads).await;

    if report.has_error(ErrorKind::NotOwned)
        && let Some(home) = ownership::home_of_default_account(item)
        && let Ok(Some(home)) = context.session.get(&home).await
        && ownership::is_callers(&pass.call, &home)
    {
        let item = Arc::new(ownership::adopting(item));
        return Box::pin(apply_as_given(context, pass, &item, reads)).await;
    }
    report
}

/// The same on the strength of a read that the caller has made.
pub async fn apply_to(context: &Context, pass: &Pass, item: Item, live: Option<&Live>) -> Report {
    let reads = Reads::of_one(&context.session, live);
    Box::pin(apply_as_given(context, pass, &Arc::new(item), &reads)).await
}

async fn apply_as_given(
    context: &Context,
    pass: &Pass,
    item: &Arc<Item>,
    reads: &Reads<'_>,
) -> Report {
    let mut report = Report::of(item);
    report.returns_object = pass.call.return_objects;

    let ended = match intent(&context.session, pass, item).await {
        Ok(intent) => reconcile(context, &Arc::new(intent), reads, &mut report).await,
        Err(error) => Err(error),
    };
    match ended {
        Ok(()) => report,
        Err(error) => report.failed(error),
    }
}

pub async fn intent(
    session: &Session,
    pass: &Pass,
    item: &Arc<Item>,
) -> Result<Intent, ApplyError> {
    let kind = item.address.as_ref().map_err(Clone::clone)?.kind();
    if let Some(schema) = pass.earlier.redefined(kind) {
        return Intent::new(pass, item, schema.clone());
    }

    let cached = session.schema(kind, Freshness::Recent).await?;
    if let Ok(intent) = Intent::new(pass, item, cached)
        && intent.fits_schema()
    {
        return Ok(intent);
    }

    // What does not fit may be newer than the schema in our cache.
    let fresh = session.schema(kind, session.this_call()).await?;
    Intent::new(pass, item, fresh)
}

async fn reconcile(
    context: &Context,
    intent: &Arc<Intent>,
    reads: &Reads<'_>,
    report: &mut Report,
) -> Result<(), ApplyError> {
    report.warnings.extend_from_slice(intent.warnings());
    report.warnings.extend(ownership::reach_warning(intent));
    report.warnings.extend(ownership::keep_warning(intent));

    let recall = Recall::new(&context.memory, intent);
    if let Some(proof) = recall.proof_without_read() {
        replay_unread(proof, report);
        return Ok(());
    }

    report.live = reads.live(intent.address()).await?;
    if let Some(live) = &report.live
        && let Some(proof) = recall.proof_for(live)
    {
        let readiness = readiness_of(context, intent, live).await?;
        recall.advance(live, &readiness);
        report.readiness = Some(readiness);
        replay(proof, report);
    } else if intent.address().subresource == Subresource::Scale {
        Box::pin(scale::apply(context, intent, report)).await?;
    } else {
        Box::pin(send(context, intent, &recall, report)).await?;
    }

    if intent.call().report_drift
        && let Some(live) = &report.live
    {
        report.drift = drift::find(intent, live);
    }
    Ok(())
}

fn replay(proof: &Proof, report: &mut Report) {
    report.result = Ok((ResultAction::Unchanged, Basis::Remembered));
    report.warnings.extend_from_slice(&proof.warnings);
    report.conflicts.clone_from(&proof.yielded);
}

fn replay_unread(proof: &Proof, report: &mut Report) {
    let metadata = json!({"uid": proof.uid, "resourceVersion": proof.resource_version});

    report.live = Some(json!({"metadata": metadata}).into());
    report.readiness = Some(proof.readiness.clone());
    replay(proof, report);
}

async fn send(
    context: &Context,
    intent: &Arc<Intent>,
    recall: &Recall<'_>,
    report: &mut Report,
) -> Result<(), ApplyError> {
    let own_warnings = report.warnings.len();
    let mut write = ObjectWrite {
        context,
        intent,
        report,
        is_repeated: recall.is_repeated(),
        before_our_writes: None,
        has_recreated: false,
    };
    let mut applied = retry_lost_races(&mut write).await?;
    applied.is_recreated |= write.has_recreated;

    let before = write
        .before_our_writes
        .unwrap_or_else(|| report.live.clone());
    let (action, diff) = applied.compare(intent, before.as_ref(), &report.conflicts);
    report.result = Ok((action, applied.basis));
    report.diff = Some(diff);

    let live = report.live.insert(applied.live);
    if !intent.is_dry_run() && action != ResultAction::Unchanged {
        follow_change(&context.session, intent, live).await?;
    }
    let readiness = readiness_of(context, intent, live).await?;

    let no_op = match (&before, action, applied.basis) {
        (Some(before), ResultAction::Unchanged, Basis::Server) => Some(NoOp {
            before,
            after: live,
            readiness: &readiness,
            warnings: &report.warnings[own_warnings..],
            yielded: &report.conflicts,
        }),
        _ => None,
    };
    recall.record(no_op);

    report.readiness = Some(readiness);
    Ok(())
}

/// Keeps up with an object that changes how others are handled.
async fn follow_change(
    session: &Session,
    intent: &Intent,
    live: &mut Live,
) -> Result<(), ApplyError> {
    let address = intent.address();

    match intent.kind().group_kind() {
        CRD => *live = definition::await_served(session, address, live.clone()).await?,
        STORAGE_CLASS => session.forget_storage_class(&address.name),
        _ => {}
    }
    Ok(())
}

struct ObjectWrite<'a> {
    context: &'a Context,
    intent: &'a Arc<Intent>,
    /// Its live object is the latest read.
    report: &'a mut Report,
    is_repeated: bool,
    /// What to compare with, once a write of ours may be part of a later read.
    before_our_writes: Option<Option<Live>>,
    has_recreated: bool,
}

impl GuardedWrite for ObjectWrite<'_> {
    type Output = Applied;

    async fn attempt(&mut self, round: Round) -> Result<Option<Applied>, ApplyError> {
        let (intent, live) = (self.intent, self.report.live.as_ref());
        let expects_no_op = self.is_repeated && round == Round::FIRST;

        let mut sender = Sender::new(self.context, round);
        let ended = attempt(&mut sender, intent, live, expects_no_op).await;
        self.has_recreated |= sender.has_recreated;
        if matches!(ended, Ok(None)) {
            if sender.may_have_landed || sender.has_recreated {
                self.before_our_writes.get_or_insert(live.cloned());
            }
            return Ok(None);
        }

        if let Err(error) = &ended {
            self.context.memory.invalidate(intent.address());
            if error.kind() == ErrorKind::UnknownKind {
                self.context.session.forget_resources(intent.kind());
            }
        }
        sender.add_to(self.report);
        ended
    }

    async fn read_again(&mut self) -> Result<(), ApplyError> {
        let object = self.intent.address().object();
        self.report.live = self.context.session.get(&object).await?;
        Ok(())
    }
}
