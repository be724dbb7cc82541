//! The prune of an Apply: deleting what earlier calls applied and this one does not.

use applyd_api::v1::{ApplyError, ReadyState};
use applyd_decide::prune::Prune;
use tokio::time::Instant;

use super::pass::Call;
use crate::verbs::set::{Members, Sweep};
use crate::verbs::wait::{Awaited, shortfall, wait};

/// To be called only once every object is applied, and ready if that was asked.
/// For a call that empties its set, it returns what is not yet gone.
pub async fn prune(
    call: Call<'_>,
    members: &Members,
    applied: &[Awaited],
) -> Result<Option<String>, ApplyError> {
    let Some(options) = &call.options.prune else {
        return Ok(None);
    };
    let uids: Vec<&str> = applied.iter().map(|it| it.version.uid()).collect();
    let prune = Prune::new(call.options, options, call.items, uids)?;

    let mut sweep = Sweep::new(call.context, members, prune)?;
    let awaits_members = sweep.removes_whole_set() && !sweep.is_dry_run();
    let started = Instant::now();
    let mut terminating = Vec::new();
    let mut waited = Ok(());

    // Without a wait nothing is held back, since no later call may come.
    for step in sweep.steps() {
        let mut left = sweep.delete(step, call.stream).await;

        if awaits_members && let Some(limit) = call.options.wait {
            let (session, limit) = (
                &call.context.session,
                limit.saturating_sub(started.elapsed()),
            );
            waited = wait(session, call.stream, &mut left, ReadyState::Gone, limit).await;
        }
        sweep.track(&left);
        terminating.extend(left);

        if waited.is_err() {
            break;
        }
    }

    let finished = sweep.finish().await;
    let unsettled = waited.and(finished)?;
    if !awaits_members {
        return Ok(None);
    }
    Ok(shortfall(&terminating, ReadyState::Gone).or(unsettled))
}
