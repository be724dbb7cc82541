//! A Job or Pod with `run_once`: the steps that `applyd_decide::run` calls for.

use std::sync::Arc;

use applyd_api::v1::{ApplyError, Basis, ErrorKind, ReadyState, ResultAction};
use applyd_decide::bookkeeping::runs_of;
use applyd_decide::diff::Diff;
use applyd_decide::error::Detail;
use applyd_decide::intent::{Intent, Pass};
use applyd_decide::item::Item;
use applyd_decide::live::Live;
use applyd_decide::object::Object;
use applyd_decide::readiness::readiness;
use applyd_decide::round::Round;
use applyd_decide::run::{Run, Step};
use applyd_decide::watch::Selection;

use super::reads::Reads;
use super::sender::Sender;
use super::{bookkeeping, intent, object};
use crate::events::Report;
use crate::verbs::context::Context;
use crate::verbs::held::parse_held;
use crate::verbs::race::{GuardedWrite, retry_lost_races};
use crate::verbs::remove::{Removal, remove};

pub async fn apply(
    context: &Context,
    pass: &Pass,
    item: &Arc<Item>,
    reads: &Reads<'_>,
) -> Result<Report, ApplyError> {
    if let Some(report) = as_watched(context, pass, item, reads).await {
        return Ok(report);
    }

    let intent = intent::of(&context.session, pass, item).await?;
    let before = reads.live(intent.address()).await?;

    let mut steps = Steps {
        context,
        pass,
        intent: &intent,
        run: Run::new(&pass.call, item),
        live: before.clone(),
        action: None,
    };
    let mut report = retry_lost_races(&mut steps).await?;

    // What took several writes is reported as one.
    if let (Some(action), Ok((last, _)), Some(after)) =
        (steps.action, &mut report.result, &report.live)
        && *last != ResultAction::Waiting
    {
        *last = action;
        report.diff = Some(Diff::new(
            intent.schema(),
            intent.address(),
            before.as_deref(),
            after,
        ));
    }
    Ok(report)
}

/// The report, if the Watch shows that there is nothing to do. Its two copies
/// may be of different ages, so no write can rest on them.
async fn as_watched(
    context: &Context,
    pass: &Pass,
    item: &Item,
    reads: &Reads<'_>,
) -> Option<Report> {
    let live = reads
        .held(&pass.call, item, None)
        .await
        .ok()??
        .sight
        .into_live();
    let address = runs_of(item);
    let record = context.visit.as_ref()?.held(&address, Selection::Members)?;
    let record = parse_held(&context.session, &address, record.as_ref())
        .await
        .ok()?;

    match Run::new(&pass.call, item)
        .next(live.as_ref(), record.as_ref())
        .ok()?
    {
        Step::Done => Some(done(report_of(pass, item, live))),
        Step::Apply(item) => object::unless_needed(context, pass, item, reads).await,
        _ => None,
    }
}

struct Steps<'a> {
    context: &'a Context,
    pass: &'a Pass,
    intent: &'a Intent,
    run: Run<'a>,
    live: Option<Live>,
    /// What an earlier step did to the object.
    action: Option<ResultAction>,
}

impl GuardedWrite for Steps<'_> {
    type Output = Report;

    async fn attempt(&mut self, round: Round) -> Result<Option<Report>, ApplyError> {
        let address = runs_of(self.intent.item());
        let record = self.context.session.get(&address).await;
        let record = record.map_err(|it| it.to_error().about(address.to_name()))?;

        let (live, record) = (self.live.as_ref(), record.as_ref());
        let mut step = if self.pass.dry_run {
            self.run.next_without_writing(live, record)
        } else {
            self.run.next(live, record)?
        };

        loop {
            step = match step {
                Step::Record(item) => {
                    bookkeeping::store(self.context, self.pass, item, record).await?;
                    return Ok(None);
                }
                Step::Create(item) => return Ok(self.create(item).await),
                Step::Replace(item) => return self.replace(item, round).await,
                Step::Discard => return self.delete(round).await.map(|_| None),
                Step::Done => return Ok(Some(done(self.report()))),
                Step::Wait(reason) => return Ok(Some(self.report().waiting(reason))),

                Step::Apply(item) => {
                    let report = self.send(self.pass, item).await;
                    match self.live.as_ref().filter(|live| !Run::is_marked(live)) {
                        Some(live) if report.has_error(ErrorKind::Immutable) => {
                            self.run.replace(live)
                        }
                        _ if self.has_to_record(&report) => {
                            let action = report.result.as_ref().ok().map(|it| it.0);
                            self.action = self.action.or(action);
                            return Ok(None);
                        }
                        _ => return Ok(unless_overtaken(report)),
                    }
                }
            };
        }
    }

    async fn read_again(&mut self) -> Result<(), ApplyError> {
        self.live = self.context.session.get(self.intent.address()).await?;
        Ok(())
    }
}

impl Steps<'_> {
    async fn send(&self, pass: &Pass, item: Item) -> Report {
        object::apply_to(self.context, pass, item, self.live.as_ref()).await
    }

    fn has_to_record(&self, report: &Report) -> bool {
        let is_news = |after| self.run.shows_success(self.live.as_ref(), after);
        !self.pass.dry_run && report.live.as_ref().is_some_and(is_news)
    }

    /// Returns the report if that fails.
    async fn create(&mut self, item: Item) -> Option<Report> {
        let report = self.send(self.pass, item).await;
        if report.action() == ResultAction::Created {
            self.action.get_or_insert(ResultAction::Created);
        }

        report.result.is_err().then_some(report)
    }

    /// The dry run shows that the old one is ours, and the new one valid.
    async fn replace(&mut self, item: Item, round: Round) -> Result<Option<Report>, ApplyError> {
        let dry_run = Pass {
            dry_run: true,
            ..self.pass.clone()
        };
        let mut trial = self.send(&dry_run, item).await;
        if trial.result.is_err() {
            return Ok(Some(trial));
        }

        if self.pass.dry_run {
            trial.result = Ok((ResultAction::Recreated, Basis::Simulated));
            trial.readiness = Some(readiness(ReadyState::InProgress, "it has not completed"));
            return Ok(Some(trial));
        }
        if self.delete(round).await? {
            self.action = Some(ResultAction::Recreated);
        }
        Ok(None)
    }

    /// Says whether the object was deleted as it was read.
    async fn delete(&self, round: Round) -> Result<bool, ApplyError> {
        let (Some(live), address) = (&self.live, self.intent.address()) else {
            return Ok(false);
        };
        let sender = Sender::new(self.context, round);
        let fence = sender.fence(self.intent);
        if let Some(fence) = fence {
            fence.announce(&[live]).await?;
        }

        let (session, deletion) = (&self.context.session, Run::deletion(live));
        let has_changed =
            |now: &Live| (now.resource_version() != live.resource_version()).then_some(());
        let removal = remove(session, fence, address, live, deletion, has_changed).await?;

        let is_deleted = matches!(removal, Removal::Deleted(_));
        if is_deleted {
            let (object, manager) = (address.to_name(), &self.pass.call.manager);
            tracing::info!(%object, manager, "deleted a run that is not the one wanted");
        }
        Ok(is_deleted)
    }

    fn report(&self) -> Report {
        report_of(self.pass, self.intent.item(), self.live.clone())
    }
}

fn report_of(pass: &Pass, item: &Item, live: Option<Live>) -> Report {
    Report {
        live,
        returns_object: pass.call.return_objects,
        ..Report::of(item)
    }
}

fn done(report: Report) -> Report {
    Report {
        readiness: Some(readiness(ReadyState::Ready, "it has already run")),
        ..report
    }
}

/// None if the object has gone, or is another by now.
fn unless_overtaken(report: Report) -> Option<Report> {
    let is_overtaken =
        |it: &ApplyError| it.kind() == ErrorKind::Stale && it.paths == [".metadata.uid"];

    (!report.result.as_ref().is_err_and(is_overtaken)).then_some(report)
}
