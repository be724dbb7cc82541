//! Deleting one object: the only code that does, for Delete, prune and recreate.

use applyd_api::v1::ApplyError;
use applyd_decide::address::Address;
use applyd_decide::deletion::{Deletion, Fate};
use applyd_decide::live::Live;
use applyd_decide::object::Object;
use applyd_decide::round::Round;

use super::fence::Fence;
use super::race::{GuardedWrite, retry_lost_races};
use crate::cluster::Session;

pub enum Removal<Reason> {
    /// Someone else was faster. Its name may be in use again.
    AlreadyGone,
    /// With the object, if finalizers or a grace period still hold it.
    Deleted(Option<Live>),
    Spared(Reason),
}

/// Deletes `live`, unless `objection` has a reason to spare its latest version.
/// A member of a set needs the `fence` in which its delete is announced.
pub async fn remove<Reason>(
    session: &Session,
    fence: Option<&Fence>,
    address: &Address,
    live: &Live,
    deletion: Deletion,
    objection: impl Fn(&Live) -> Option<Reason> + Sync,
) -> Result<Removal<Reason>, ApplyError> {
    let mut write = Remove {
        session,
        fence: if deletion.is_dry_run() { None } else { fence },
        address,
        live: live.clone(),
        deletion,
        objection,
    };

    let removal = retry_lost_races(&mut write).await?;
    if let Some(fence) = write.fence
        && !matches!(removal, Removal::Spared(_))
    {
        fence.tenure().await.withdraw(live);
    }
    Ok(removal)
}

struct Remove<'a, F> {
    session: &'a Session,
    fence: Option<&'a Fence>,
    address: &'a Address,
    live: Live,
    deletion: Deletion,
    objection: F,
}

impl<F: Sync> Remove<'_, F> {
    async fn session_for(&self, round: Round) -> Result<Session, ApplyError> {
        let Some(fence) = self.fence else {
            return Ok(self.session.clone());
        };

        // The change that made the last delete stale may be a later call's.
        if round != Round::FIRST {
            fence.announce(&[&self.live]).await?;
        }
        fence.hold(self.session).await
    }
}

impl<Reason, F: Fn(&Live) -> Option<Reason> + Sync> GuardedWrite for Remove<'_, F> {
    type Output = Removal<Reason>;

    async fn attempt(&mut self, round: Round) -> Result<Option<Self::Output>, ApplyError> {
        if let Some(reason) = (self.objection)(&self.live) {
            return Ok(Some(Removal::Spared(reason)));
        }

        let session = self.session_for(round).await?;
        let request = self.deletion.request(self.address, &self.live);
        let refusal = match session.delete(&request).await {
            Ok(remains) => return Ok(Some(Removal::Deleted(remains))),
            Err(refusal) if refusal.is_stale() || refusal.may_have_landed => refusal,
            Err(refusal) => {
                if let Some(fence) = self.fence {
                    fence.tenure().await.note_refusal(&self.live);
                }
                return Err(refusal.into());
            }
        };

        let Ok(now) = self.session.get(self.address).await else {
            return Err(refusal.into());
        };
        match Fate::of(self.live.uid(), &refusal, now) {
            Fate::Deleted(remains) => Ok(Some(Removal::Deleted(remains))),
            Fate::AlreadyGone => Ok(Some(Removal::AlreadyGone)),
            Fate::Refused => Err(refusal.into()),
            Fate::Changed(now) => {
                self.live = now;
                Ok(None)
            }
        }
    }
}
