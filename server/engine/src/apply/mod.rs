//! Apply: read, plan, the objects wave by wave, wait, prune, summary.

mod call;
mod object;
mod owner;
mod pass;
mod prune;
mod reads;
mod rules;

use std::sync::Arc;

use applyd_api::v1::{ApplyError, ApplyRequest, ApplyResponse, ReadyState};
use tokio::sync::mpsc;

pub use self::rules::Rules;
use self::{
    call::Call,
    pass::{Mode, Pass},
    prune::Survey,
};
use crate::{
    Engine,
    cluster::Session,
    order::{Outsiders, waves},
    plan::{self, Item},
    report::Reporter,
    wait::{Awaited, shortfall, wait},
};

pub async fn run(
    engine: &Engine,
    session: Session,
    mut request: ApplyRequest,
    events: mpsc::Sender<ApplyResponse>,
) -> Result<(), ApplyError> {
    let manifests = std::mem::take(&mut request.manifests);
    let mut call = Call::parse(engine, session, request)?;
    let items = plan::read(manifests, engine.limits).await?;
    call.resolve_owner().await?;
    let items = plan::arrange(&call.session, items, &call.namespace, Outsiders::Refuse).await?;
    rules::check_paths(&call.session, &items).await?;
    call.check_reach(&items)?;
    let survey = Survey::take(&call, &items).await?;

    let reporter = Reporter::start(events, call.writer(), items.iter()).await;
    let (call, items) = (
        Arc::new(call),
        items.into_iter().map(Arc::new).collect::<Vec<_>>(),
    );
    let mut applied = Vec::new();
    let ended = carry_out(&call, &items, survey, &reporter, &mut applied).await;
    reporter
        .finish(ended, shortfall(&applied, ReadyState::Ready))
        .await
}

/// The error is one of the call as a whole; those of single objects go to the reporter.
async fn carry_out(
    call: &Arc<Call>,
    items: &[Arc<Item>],
    mut survey: Option<Survey>,
    reporter: &Reporter<ApplyResponse>,
    applied: &mut Vec<Awaited>,
) -> Result<(), ApplyError> {
    let waves = waves(items);
    if call.preflight && !call.dry_run {
        let mut preflight = Pass::new(call, items, reporter, Mode::Preflight);
        preflight.run(&waves, survey.as_ref()).await;
        if preflight.has_failures() {
            preflight
                .skip_rest("another object failed the preflight, so nothing was written")
                .await;
            return Ok(());
        }
    }

    let mut pass = Pass::new(
        call,
        items,
        reporter,
        if call.dry_run {
            Mode::DryRun
        } else {
            Mode::Real
        },
    );
    let (early, late) = waves.split_at(
        survey
            .as_ref()
            .map_or(0, |survey| survey.waves_before_parent(items, &waves)),
    );
    pass.run(early, survey.as_ref()).await;
    if let Some(survey) = &mut survey
        && let Err(error) = survey.record_new_kinds(call).await
    {
        pass.skip_rest("it is not applied, because prune could not record its kind")
            .await;
        return Err(error);
    }
    pass.run(late, survey.as_ref()).await;
    *applied = pass.into_applied();
    if reporter.has_failures() {
        return Ok(());
    }

    if let Some(limit) = call.wait.filter(|_| !call.dry_run) {
        wait(&call.session, reporter, applied, ReadyState::Ready, limit).await?;
    }
    match survey {
        Some(survey) => survey.prune(call, items, applied, reporter).await,
        None => Ok(()),
    }
}
