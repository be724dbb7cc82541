//! One object, from its manifest to its report.

use std::mem::take;
use std::sync::Arc;

use applyd_api::v1::{ApplyError, Basis, ErrorKind, ResultAction};
use applyd_decide::identity::{CRD, STORAGE_CLASS, Subresource};
use applyd_decide::intent::{Intent, Pass};
use applyd_decide::item::Item;
use applyd_decide::live::Live;
use applyd_decide::object::Object;
use applyd_decide::outcome::Applied;
use applyd_decide::ownership;
use applyd_decide::round::Round;

use super::attempt::{Prospect, attempt};
use super::reads::Reads;
use super::sender::Sender;
use super::skip::{Skip, Skipping, add_drift, notes};
use super::{definition, scale};
use crate::cluster::Session;
use crate::events::Report;
use crate::memory::{NoOp, Recall};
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

/// The same outside any call, with a read of its own.
pub async fn apply_alone(context: &Context, pass: &Pass, item: &Arc<Item>) -> Report {
    let reads = Reads::direct(&context.session);
    Box::pin(apply_as_given(context, pass, item, &reads)).await
}

/// The report, if memory or the Watch shows that there is nothing to send.
pub async fn unless_needed(
    context: &Context,
    pass: &Pass,
    item: Item,
    reads: &Reads<'_>,
) -> Option<Report> {
    let (mut report, item) = (blank_report(pass, &item), &Arc::new(item));
    let skipping = Skipping {
        context,
        pass,
        item,
        reads,
    };

    let skip = Box::pin(skipping.run(&mut report)).await;
    matches!(skip, Ok(Skip::Done)).then_some(report)
}

fn blank_report(pass: &Pass, item: &Item) -> Report {
    Report {
        returns_object: pass.call.return_objects,
        ..Report::of(item)
    }
}

async fn apply_as_given(
    context: &Context,
    pass: &Pass,
    item: &Arc<Item>,
    reads: &Reads<'_>,
) -> Report {
    let mut report = blank_report(pass, item);
    let skipping = Skipping {
        context,
        pass,
        item,
        reads,
    };

    let ended = match skipping.run(&mut report).await {
        Ok(Skip::Done) => Ok(()),
        Ok(Skip::Unproven { intent, is_held }) => {
            Box::pin(reconcile(context, &intent, is_held, &mut report)).await
        }
        Err(error) => Err(error),
    };
    match ended {
        Ok(()) => report,
        Err(error) => report.failed(error),
    }
}

/// `is_held` says that the report's object is the Watch's copy.
async fn reconcile(
    context: &Context,
    intent: &Arc<Intent>,
    mut is_held: bool,
    report: &mut Report,
) -> Result<(), ApplyError> {
    // What may delete the object is never decided from a copy.
    if is_held && intent.options().recreate.is_some() {
        report.live = context.session.get(intent.address()).await?;
        is_held = false;
    }

    if intent.address().subresource == Subresource::Scale {
        scale::apply(context, intent, report).await?;
    } else {
        send(context, intent, is_held, report).await?;
    }
    add_drift(intent, report);
    Ok(())
}

async fn send(
    context: &Context,
    intent: &Arc<Intent>,
    is_held: bool,
    report: &mut Report,
) -> Result<(), ApplyError> {
    let recall = Recall::new(&context.memory, intent);
    let is_ours = |live: &Live| live.has_entry_of(intent.manager());
    let prospect = match is_held {
        true if recall.is_changed() || !report.live.as_ref().is_some_and(is_ours) => {
            Prospect::Change
        }
        // After a restart, most objects are as they should be.
        true => Prospect::NoOp,
        false if recall.is_repeated() => Prospect::NoOp,
        false => Prospect::Unknown,
    };

    let own_warnings = report.warnings.len();
    let mut write = ObjectWrite {
        context,
        intent,
        report,
        prospect,
        is_held,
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

    let notes = notes(intent);
    let no_op = match (&before, action, applied.basis) {
        (Some(before), ResultAction::Unchanged, Basis::Server) => Some(NoOp {
            before,
            after: live,
            readiness: &readiness,
            notes: &notes,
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
    prospect: Prospect,
    /// That read is the Watch's copy.
    is_held: bool,
    /// What to compare with, once a write of ours may be part of a later read.
    before_our_writes: Option<Option<Live>>,
    has_recreated: bool,
}

impl GuardedWrite for ObjectWrite<'_> {
    type Output = Applied;

    async fn attempt(&mut self, round: Round) -> Result<Option<Applied>, ApplyError> {
        let (intent, live) = (self.intent, self.report.live.as_ref());
        let prospect = match round {
            Round::FIRST => self.prospect,
            _ => Prospect::Unknown,
        };

        let mut sender = Sender::new(self.context, round);
        let ended = attempt(&mut sender, intent, live, prospect).await;
        self.has_recreated |= sender.has_recreated;
        let is_misled = ended.as_ref().is_err_and(|it| !it.retryable) && self.is_outdated().await;
        if is_misled || matches!(ended, Ok(None)) {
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

        // To a watch by label, an object outside the set is absent. No write of ours made that.
        let is_outside = |live: &Live| ownership::is_outside_set(self.intent, live);
        if take(&mut self.is_held)
            && matches!(self.before_our_writes, Some(None))
            && self.report.live.as_ref().is_some_and(is_outside)
        {
            self.before_our_writes = None;
        }
        Ok(())
    }
}

impl ObjectWrite<'_> {
    /// Whether the read was a copy, and the object is another by now. A failure
    /// may then be about what is no longer so.
    async fn is_outdated(&self) -> bool {
        if !self.is_held {
            return false;
        }
        let Ok(now) = self
            .context
            .session
            .get(&self.intent.address().object())
            .await
        else {
            return false;
        };

        let versions =
            [&self.report.live, &now].map(|it| it.as_ref().map(|it| it.resource_version()));
        versions[0] != versions[1]
    }
}
