//! Prune: deleting what earlier calls applied and this one does not.

use applyd_api::v1::{ApplyError, Basis, ResultAction};
use applyd_decide::identity::Name;
use applyd_decide::live::Live;
use applyd_decide::prune::{Candidate, Prune, in_stages};
use futures::{StreamExt, stream};
use serde_json::Value;
use tracing::Instrument;

use super::members::Members;
use super::pass::Call;
use crate::events::Report;
use crate::verbs::remove::{Removal, remove};
use crate::verbs::wait::Awaited;

/// To be called only once every object is applied, and ready if that was asked.
pub async fn prune(
    call: Call<'_>,
    mut members: Members<'_>,
    applied: &[Awaited],
) -> Result<(), ApplyError> {
    let uids: Vec<&str> = applied.iter().map(|it| it.uid.as_str()).collect();
    let mut prune = Prune::new(call.options, members.options, call.items, uids)?;
    let mut candidates = candidates(&prune, &members)?;

    for stage in in_stages(&mut candidates) {
        let staying: Vec<_> = stream::iter(0..stage.len())
            .map(|index| prune_one(call, &prune, &stage[index]))
            .buffer_unordered(call.context.concurrency)
            .collect()
            .await;

        for member in staying.iter().flatten() {
            prune.keep(member);
        }
    }

    if call.options.dry_run {
        return Ok(());
    }
    members.narrow(prune.inventory(), prune.deletion()).await
}

fn candidates(prune: &Prune<'_>, members: &Members<'_>) -> Result<Vec<Candidate>, ApplyError> {
    let mut candidates = Vec::new();

    for listing in members.listings()? {
        for name in listing.names() {
            let address = listing.collection().address(name);
            if !prune.names(&address)
                && let Some(live) = listing.get(name)?
                && prune.is_candidate(&live)
            {
                candidates.push(Candidate { address, live });
            }
        }
    }
    Ok(candidates)
}

/// Returns the object's name if it stays.
async fn prune_one(call: Call<'_>, prune: &Prune<'_>, candidate: &Candidate) -> Option<Name> {
    let Candidate { address, live } = candidate;
    let name = address.to_name();

    let objection = |live: &Live| prune.objection(address, live);
    let removal = remove(
        &call.context.session,
        address,
        live,
        prune.deletion(),
        objection,
    )
    .instrument(tracing::info_span!("object", object = %name))
    .await;

    let deleted = Report {
        result: Ok((ResultAction::Deleted, Basis::Server)),
        live: Some(live.clone()),
        ..Report::new(name)
    };
    let report = match removal {
        Ok(Removal::AlreadyGone) => return None,
        Ok(Removal::Deleted(_)) => deleted,
        Ok(Removal::Spared(reason)) => deleted.skipped(reason),
        Err(error) => deleted.failed(error),
    };

    if !call.options.dry_run {
        call.context.memory.invalidate(address);
    }
    call.stream.result(&report, &Value::Null).await;
    (report.action() != ResultAction::Deleted).then_some(report.name)
}
