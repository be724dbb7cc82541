//! The writes to a set's parent. `Tenure` decides what they say.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use applyd_api::v1::ApplyError;
use applyd_decide::address::Address;
use applyd_decide::applyset::PARENT_MANAGER;
use applyd_decide::deletion::Deletion;
use applyd_decide::error::Detail;
use applyd_decide::lease::{self, Lease};
use applyd_decide::live::Live;
use applyd_decide::round::Round;
use applyd_decide::tenure::{Tenure, Whereabouts, overtaken};
use jiff::Timestamp;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::time::Instant;

use super::owner;
use super::race::{GuardedWrite, retry_lost_races};
use crate::cluster::{Answer, Session};

/// What stands between one call and the members of its set. The call's objects
/// share it.
pub struct Fence {
    state: Mutex<State>,
    is_held: AtomicBool,
    /// For a previous set, the fence of the present one. Calls under the new
    /// name take turns there, so it is held too.
    successor: Option<Arc<Fence>>,
}

struct State {
    session: Session,
    tenure: Tenure,
    /// From before the members were listed. What landed later is in no list.
    opened: Timestamp,
    /// When the last lease that we stored was sent.
    renewed: Instant,
    /// Once the parent could not be written, nothing else may be.
    failure: Option<ApplyError>,
}

impl Fence {
    pub fn new(session: &Session, tenure: Tenure, successor: Option<Arc<Fence>>) -> Self {
        let state = State {
            session: session.clone(),
            tenure,
            opened: session.now(),
            renewed: Instant::now(),
            failure: None,
        };

        Self {
            state: Mutex::new(state),
            is_held: AtomicBool::new(false),
            successor,
        }
    }

    /// Whether a write would cost no more than itself.
    pub fn is_held(&self) -> bool {
        self.is_held.load(Ordering::Relaxed)
    }

    pub async fn tenure(&self) -> MappedMutexGuard<'_, Tenure> {
        MutexGuard::map(self.state.lock().await, |state| &mut state.tenure)
    }

    /// To be called before each write to a member. Returns `session` as that
    /// write may use it.
    pub async fn hold(&self, session: &Session) -> Result<Session, ApplyError> {
        match &self.successor {
            Some(successor) => self.hold_alone(&successor.hold_alone(session).await?).await,
            None => self.hold_alone(session).await,
        }
    }

    async fn hold_alone(&self, session: &Session) -> Result<Session, ApplyError> {
        let mut state = self.state.lock().await;
        let is_fresh = state.tenure.is_held() && state.renewed.elapsed() < lease::DURATION / 2;

        if !is_fresh || state.failure.is_some() {
            self.renew_locked(&mut state).await?;
        }
        // Another call may have taken over while the reply was on its way. On a
        // server that is always this slow, the call still has to get on.
        if state.renewed.elapsed() >= lease::DURATION {
            self.renew_locked(&mut state).await?;
        }
        Ok(session.sending_until(state.renewed + lease::SENDING_TIME))
    }

    /// Stores the lease now, which shows that it is still ours whatever the
    /// clocks say, and announces that these members are about to be deleted.
    pub async fn announce(&self, members: &[&Live]) -> Result<(), ApplyError> {
        let mut state = self.state.lock().await;

        for member in members {
            state.tenure.announce(member);
        }
        self.renew_locked(&mut state).await
    }

    /// Lets the next call in. With `remaining`, which is where members are left,
    /// it also narrows the inventory.
    pub async fn release(&self, remaining: Option<&Whereabouts>) -> Result<(), ApplyError> {
        let mut state = self.state.lock().await;
        self.is_held.store(false, Ordering::Relaxed);

        let released = match &state.failure {
            Some(failure) => return Err(failure.clone()),
            None => state.release(remaining).await,
        };
        state.note(released)
    }

    /// Fails if another call has written to the set since this one has.
    pub async fn check_not_overtaken(&self) -> Result<(), ApplyError> {
        let State {
            session, tenure, ..
        } = &mut *self.state.lock().await;

        let parent = session.get(tenure.set().parent()).await?;
        if parent.is_none() && tenure.parent().is_none() {
            return Ok(());
        }
        tenure.reread(parent)
    }

    /// Whether a member that nothing else would delete may have arrived unlisted.
    pub async fn may_gain_members(&self) -> bool {
        let state = self.state.lock().await;
        state.tenure.may_gain_members(state.opened)
    }

    /// Whether no member can have arrived unlisted, or can while the parent stays as it is.
    pub async fn is_closed(&self) -> bool {
        let state = self.state.lock().await;
        let may_land_late = state.session.has_unanswered_apply();

        state.tenure.is_at_rest() && state.tenure.is_settled(state.opened, may_land_late)
    }

    async fn renew_locked(&self, state: &mut State) -> Result<(), ApplyError> {
        if let Some(failure) = &state.failure {
            return Err(failure.clone());
        }

        let renewed = state.renew().await;
        self.is_held.store(renewed.is_ok(), Ordering::Relaxed);
        state.note(renewed)
    }
}

impl State {
    fn note(&mut self, result: Result<(), ApplyError>) -> Result<(), ApplyError> {
        let parent = self.tenure.set().parent();

        self.failure = result.err().map(|error| error.about(parent.to_name()));
        self.failure.clone().map_or(Ok(()), Err)
    }

    async fn renew(&mut self) -> Result<(), ApplyError> {
        if self.tenure.is_copy_outdated() {
            self.write_copy().await?;
        } else {
            self.store_held().await?;
        }

        // The parent has gained its reference under a hold.
        if let Some(owner) = self.tenure.owner_to_check() {
            let state = owner::read(&self.session, owner).await?;
            self.tenure.check_owner(state)?;
            self.store_held().await?;
        }
        Ok(())
    }

    async fn release(&mut self, remaining: Option<&Whereabouts>) -> Result<(), ApplyError> {
        let (now, may_land_late) = (self.session.now(), self.session.has_unanswered_apply());
        let mut is_narrowed = false;

        if let Some(remaining) = remaining
            && self.tenure.is_settled(self.opened, may_land_late)
        {
            if self.tenure.has_copy() && !remaining.outlives_owner {
                self.remove_copy().await?;
            }
            is_narrowed = self.tenure.narrow(&remaining.inventory);
            if remaining.inventory.is_empty() {
                return self.remove_parent().await;
            }
        }
        if is_narrowed && self.tenure.is_copy_outdated() {
            self.write_copy().await?;
        }
        if is_narrowed || self.tenure.is_held() || self.tenure.has_news() {
            self.store(self.tenure.released(now, may_land_late)).await?;
        }
        Ok(())
    }

    /// The copy is read before the lease is stored, so that it cannot be one
    /// that a later holder has written.
    async fn write_copy(&mut self) -> Result<(), ApplyError> {
        let present = self.read_copy_and_hold().await?;

        let written = self
            .session
            .apply(&self.tenure.copy(present.as_ref()))
            .await;
        unless_forbidden(written.map(Some))?;
        self.tenure.end_copying();
        Ok(())
    }

    async fn remove_copy(&mut self) -> Result<(), ApplyError> {
        if let Some(copy) = self.read_copy_and_hold().await? {
            self.delete(self.tenure.set().copy(), &copy).await?;
        }

        self.tenure.end_copy();
        Ok(())
    }

    async fn remove_parent(&mut self) -> Result<(), ApplyError> {
        let address = self.tenure.set().parent();
        if let Some(parent) = self.tenure.parent() {
            self.delete(address, parent).await?;
            tracing::info!(object = %address.to_name(), "deleted an empty set's inventory");
        }
        self.tenure.removed();
        Ok(())
    }

    async fn read_copy_and_hold(&mut self) -> Result<Option<Live>, ApplyError> {
        let copy = unless_forbidden(self.session.get(self.tenure.set().copy()).await)?;

        self.tenure.begin_copying(copy.as_ref())?;
        self.store_held().await?;
        Ok(copy)
    }

    async fn delete(&self, address: &Address, live: &Live) -> Result<(), ApplyError> {
        let request = Deletion::OF_THIS_VERSION.request(address, live);

        match self.session.delete(&request).await {
            Ok(_) => Ok(()),
            Err(refusal) if refusal.is_stale() => Err(overtaken()),
            Err(refusal) => Err(refusal.into()),
        }
    }

    async fn store_held(&mut self) -> Result<(), ApplyError> {
        let sent = Instant::now();
        self.store(self.tenure.held(self.session.now())).await?;

        self.renewed = sent;
        Ok(())
    }

    async fn store(&mut self, lease: Lease) -> Result<(), ApplyError> {
        retry_lost_races(&mut StoreLease { state: self, lease }).await
    }
}

/// A caller that lacks the right to a copy, or the quota, goes on without.
fn unless_forbidden<T>(answer: Answer<Option<T>>) -> Result<Option<T>, ApplyError> {
    match answer {
        Ok(found) => Ok(found),
        Err(refusal) if refusal.code == 403 => {
            tracing::warn!("a set's inventory has no copy, for want of a right or of quota");
            Ok(None)
        }
        Err(refusal) if refusal.is_stale() => Err(overtaken()),
        Err(refusal) => Err(refusal.into()),
    }
}

struct StoreLease<'a> {
    state: &'a mut State,
    lease: Lease,
}

impl GuardedWrite for StoreLease<'_> {
    type Output = ();

    async fn attempt(&mut self, _: Round) -> Result<Option<()>, ApplyError> {
        let State {
            session, tenure, ..
        } = &mut *self.state;

        let parent = match session.apply(&tenure.write(&self.lease)).await {
            Ok(written) => Live::from(written.object),
            Err(refusal) if refusal.is_stale() => return Ok(None),
            Err(refusal) if refusal.code == 403 && tenure.can_do_without_parent() => {
                return Ok(Some(()));
            }
            Err(refusal) => return Err(refusal.into()),
        };

        let object = tenure.set().parent().to_name();
        tracing::info!(%object, manager = PARENT_MANAGER, "wrote a set's inventory");
        tenure.wrote(parent);
        Ok(Some(()))
    }

    async fn read_again(&mut self) -> Result<(), ApplyError> {
        let State {
            session, tenure, ..
        } = &mut *self.state;

        let parent = session.get(tenure.set().parent()).await?;
        tenure.reread(parent)
    }
}
