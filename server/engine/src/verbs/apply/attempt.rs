//! One try at an object, on the strength of one read of it.

use std::sync::Arc;
use std::time::Duration;

use applyd_api::v1::ApplyError;
use applyd_decide::conflict;
use applyd_decide::draft::{Draft, Purpose};
use applyd_decide::intent::Intent;
use applyd_decide::live::Live;
use applyd_decide::outcome::Applied;
use applyd_decide::ownership;
use applyd_decide::remedy::Remedy;
use tokio::time::sleep;

use super::follow_up::follow_up;
use super::migrate::migrate;
use super::record::{self, Unfinished};
use super::recreate::{finish, recreate};
use super::sender::{Sender, Via};

/// The API server takes a moment to serve what a CRD has just come to say.
const CRD_LAG: Duration = Duration::from_millis(200);

/// What an apply is likely to do, which decides whether a dry run goes first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prospect {
    NoOp,
    Unknown,
    /// The manifest is new or has changed, and the object does not have it.
    Change,
}

/// None if the object is no longer `live`, and has to be read again.
pub async fn attempt(
    sender: &mut Sender,
    intent: &Arc<Intent>,
    live: Option<&Live>,
    prospect: Prospect,
) -> Result<Option<Applied>, ApplyError> {
    let applied = match record::unfinished(sender, intent, live).await? {
        Some(Unfinished::Creation(record)) => finish(sender, intent, live, record).await?,
        Some(Unfinished::ReadAgain) => None,
        None => apply(sender, intent, live, prospect).await?,
    };

    match applied {
        Some(applied) => release(sender, intent, applied).await,
        None => Ok(None),
    }
}

async fn apply(
    sender: &mut Sender,
    intent: &Arc<Intent>,
    live: Option<&Live>,
    prospect: Prospect,
) -> Result<Option<Applied>, ApplyError> {
    let Some(mut draft) = Draft::new(intent, live, sender.session().now())? else {
        return Ok(live.cloned().map(Applied::new));
    };
    sender.check_owner(&mut draft).await?;

    match carry_out(sender, &mut draft, prospect).await? {
        Some(applied) if !applied.is_recreated => follow_up(sender, &draft, applied).await,
        ended => Ok(ended),
    }
}

/// Delivers a draft, and follows each remedy until one is final. None if the
/// object has to be read again.
pub async fn carry_out(
    sender: &mut Sender,
    draft: &mut Draft,
    prospect: Prospect,
) -> Result<Option<Applied>, ApplyError> {
    let mut step = deliver(sender, draft, prospect).await;

    loop {
        sender.conflicts = draft.conflicts().to_vec();

        step = match step {
            Ok(applied) => {
                sender.notes.extend(draft.warning().map(str::to_owned));
                return Ok(Some(applied));
            }
            Err(Remedy::Resolve(next) | Remedy::Migrate(next) | Remedy::Simulate(next)) => {
                *draft = *next;
                deliver(sender, draft, Prospect::Unknown).await
            }
            Err(Remedy::Recreate(recreation)) => return recreate(sender, *recreation).await,
            Err(Remedy::LookUp(otherwise)) => look_up(sender, draft).await.ok_or(*otherwise),

            Err(Remedy::ReadAgain) => return Ok(None),
            Err(Remedy::AwaitDefinition) => {
                sleep(CRD_LAG).await;
                return Ok(None);
            }

            Err(Remedy::Blocked(conflicts)) => {
                sender.conflicts = conflicts;
                return Err(conflict::blocked(&sender.conflicts));
            }
            Err(Remedy::Fail(error)) => return Err(error),
        };
    }
}

async fn deliver(
    sender: &mut Sender,
    draft: &mut Draft,
    prospect: Prospect,
) -> Result<Applied, Remedy> {
    let dry_run = draft.intent().is_dry_run();

    if draft.purpose() == Purpose::Simulation || draft.migration().is_some() {
        let preview = sender.send(draft, Via::Simulation).await?;
        return if dry_run {
            Ok(preview)
        } else {
            migrate(sender, draft).await
        };
    }
    if dry_run {
        return sender.send(draft, Via::DryRun).await;
    }

    // Sent for real, some no-ops still move the resourceVersion, and two
    // operators could wake each other for ever. So could a lease that is taken
    // for a write which then changes nothing, or is refused.
    let is_repeated = prospect == Prospect::NoOp && draft.purpose() == Purpose::Manifest;
    let needs_lease = sender.needs_lease(draft.intent()) && prospect != Prospect::Change;

    if (needs_lease || (is_repeated && draft.live().is_some()))
        && let Some(no_op) = probe(sender, draft).await?
    {
        return Ok(no_op);
    }
    sender.send(draft, Via::Write).await
}

/// Asks by a dry run whether the apply would change anything. If not, that is
/// its outcome.
async fn probe(sender: &mut Sender, draft: &mut Draft) -> Result<Option<Applied>, Remedy> {
    Ok(sender.send(draft, Via::DryRun).await?.as_no_op(draft))
}

/// After a write of unknown fate: the object, if it is what the write would
/// have made it.
async fn look_up(sender: &Sender, draft: &Draft) -> Option<Applied> {
    let object = draft.intent().address().object();
    let live = sender.session().get(&object).await.ok()??;

    // The apply alone may well change nothing.
    if draft.is_migration_due(&live) {
        return None;
    }
    probe(&mut sender.clone(), &mut draft.against(live))
        .await
        .ok()?
}

/// Takes off a retained object the marks that the apply could not.
async fn release(
    sender: &mut Sender,
    intent: &Intent,
    mut applied: Applied,
) -> Result<Option<Applied>, ApplyError> {
    let Some(release) = ownership::release(intent, &applied.live) else {
        return Ok(Some(applied));
    };
    sender.notes.extend(release.warning);
    let Some(patch) = release.patch else {
        return Ok(Some(applied));
    };

    applied.live = release.released;
    applied.changed_other_managers = true;
    if intent.is_dry_run() {
        return Ok(Some(applied));
    }

    // Whatever becomes of this patch, the apply before it has landed.
    sender.may_have_landed = true;
    if sender.needs_lease(intent)
        && let Err(refusal) = sender.session().patch(&patch.as_dry_run()).await
        && !refusal.is_unfit_patch()
    {
        return Err(refusal.into());
    }

    let session = sender.begin_write(intent).await?;
    applied.live = match session.patch(&patch).await {
        Ok(written) => written.object.into(),
        Err(it) if it.is_unfit_patch() || it.may_have_landed => return Ok(None),
        Err(refusal) => return Err(refusal.into()),
    };
    Ok(Some(applied))
}
