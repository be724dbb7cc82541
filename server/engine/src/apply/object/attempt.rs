//! One try at an object, on the strength of one read of it.

use std::{borrow::Cow, sync::Arc, time::Duration};

use applyd_api::v1::{ApplyError, Basis, ErrorKind};
use applyd_merge::ManagedFields;
use serde_json::Value;
use tracing::Instrument;

use super::{Work, conditions, judge::Judge, keep_live, ownership, takeover::Takeover};
use crate::{
    cluster::{Refusal, Session},
    extract::applied_by,
    failure::failure,
    identity::Subresource,
    object::{Object, check_preconditions},
    proof::Digest,
    removal::ROUNDS,
    report::Conflict,
};

/// What a sequence of writes gets to finish in, once begun, whatever becomes of the caller.
const GRACE: Duration = Duration::from_secs(60);
/// The API server takes a moment to serve what a CRD has just come to say.
const CRD_LAG: Duration = Duration::from_millis(200);

/// How much of the live object a decision rests on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guard {
    None,
    /// That it is this object, or still absent.
    Uid,
    /// Its content. Status writes make this guard lose often, so it is asked for only where needed.
    Version,
}

pub enum Setback {
    /// The object is no longer as it was read.
    Raced,
    /// Not explained yet, and perhaps curable.
    Refused(Box<Refusal>),
    Failed(ApplyError),
}

impl Setback {
    /// For a write that carried preconditions: failing them is a lost race.
    pub fn of_guarded(refusal: Box<Refusal>) -> Self {
        if refusal.is_stale() {
            Self::Raced
        } else {
            Self::Refused(refusal)
        }
    }
}

impl From<Box<Refusal>> for Setback {
    fn from(refusal: Box<Refusal>) -> Self {
        Self::Refused(refusal)
    }
}

impl From<ApplyError> for Setback {
    fn from(error: ApplyError) -> Self {
        Self::Failed(error)
    }
}

pub struct Outcome {
    pub object: Value,
    pub basis: Basis,
    pub recreated: bool,
    /// Fields of other managers were taken over or let go.
    pub rewrote_owners: bool,
}

impl Outcome {
    pub fn new(object: Value, basis: Basis) -> Self {
        Self {
            object,
            basis,
            recreated: false,
            rewrote_owners: false,
        }
    }
}

#[derive(Clone)]
pub struct Attempt {
    pub work: Arc<Work>,
    pub session: Session,
    pub live: Option<Value>,
    /// How many attempts came before.
    pub round: usize,
    /// What is sent: the manifest after rules and ownership.
    pub body: Value,
    pub guard: Guard,
    pub force: bool,
    pub conflicts: Vec<Conflict>,
    pub warnings: Vec<String>,

    pub may_have_landed: bool,
}

impl Attempt {
    pub fn new(work: Arc<Work>, live: Option<Value>, round: usize) -> Self {
        Self {
            session: work.call.session.clone(),
            work,
            live,
            round,
            body: Value::Null,
            guard: Guard::None,
            force: false,
            conflicts: Vec::new(),
            warnings: Vec::new(),

            may_have_landed: false,
        }
    }

    pub async fn run(&mut self, expects_no_op: bool) -> Result<Outcome, Setback> {
        let work = Arc::clone(&self.work);
        check_preconditions(&work.desired, self.live.as_ref())?;
        let claim = ownership::check(&work, self.live.as_ref())?;
        let outcome = match self
            .live
            .as_ref()
            .filter(|_| work.item.options.create_only)
            .cloned()
        {
            Some(live) => self.mark_only(live).await?,
            None => self.apply_manifest(claim, expects_no_op).await?,
        };
        self.release_if_retained(outcome).await
    }

    async fn apply_manifest(
        &mut self,
        claim: Guard,
        expects_no_op: bool,
    ) -> Result<Outcome, Setback> {
        let mut takeover = Takeover::of_former_managers(&self.work, self.live.as_ref());
        self.draft(&takeover.owners)?;
        let creation = if self.work.item.options.create_only {
            Guard::Uid
        } else {
            Guard::None
        };
        self.guard = self.guard.max(claim).max(creation);

        let mut ended = self.deliver(&takeover, expects_no_op).await;
        if let Err(Setback::Refused(refusal)) = &ended
            && takeover.extend_to_cure(self, refusal)
        {
            ended = self.deliver(&takeover, false).await;
        }
        match ended {
            Err(Setback::Refused(refusal)) => self.recover(refusal, &takeover).await,
            ended => ended,
        }
    }

    /// Makes the body from the manifest, for an object whose fields are owned by `owners`.
    pub fn draft(&mut self, owners: &ManagedFields) -> Result<(), ApplyError> {
        let (work, live) = (&self.work, self.live.as_ref());
        self.body = work.desired.clone();
        self.guard = keep_live::keep(work, live, owners, &mut self.body);
        conditions::date(work, live, &mut self.body);
        ownership::mark(work, live, &mut self.body)
    }

    /// Under `create_only`, an existing object gets our marks and keeps all else that we applied.
    async fn mark_only(&mut self, live: Value) -> Result<Outcome, Setback> {
        if ownership::is_marked(&self.work, &live) {
            return Ok(Outcome::new(live, Basis::Server));
        }
        self.body = applied_by(
            &self.work.manager,
            &self.work.schema,
            &self.work.address,
            &live,
        );
        ownership::mark(&self.work, Some(&live), &mut self.body)?;
        self.guard = Guard::Version;
        self.negotiate(Judge::Server {
            dry_run: self.work.dry_run,
        })
        .await
    }

    async fn deliver(
        &mut self,
        takeover: &Takeover,
        expects_no_op: bool,
    ) -> Result<Outcome, Setback> {
        let work = Arc::clone(&self.work);
        if work.dry_run && work.precedents.redefined(work.address.kind()).is_some() {
            return self.negotiate(Judge::Schema(takeover)).await;
        }
        if !takeover.is_empty() {
            let preview = self.negotiate(Judge::Preview(takeover)).await?;
            return if work.dry_run {
                Ok(preview)
            } else {
                self.take_over(takeover.clone()).await
            };
        }
        if expects_no_op
            && !work.dry_run
            && let Some(no_op) = self.probe().await?
        {
            return Ok(no_op);
        }
        self.negotiate(Judge::Server {
            dry_run: work.dry_run,
        })
        .await
    }

    /// Asks by a dry run whether the apply would change anything. If not, that is its outcome.
    async fn probe(&mut self) -> Result<Option<Outcome>, Setback> {
        if self.live.is_none() {
            return Ok(None);
        }
        let outcome = self.negotiate(Judge::Server { dry_run: true }).await?;
        let (work, Some(live)) = (&self.work, &self.live) else {
            return Ok(None);
        };
        let is_same =
            Digest::of_live(live, &work.address) == Digest::of_live(&outcome.object, &work.address);
        if is_same {
            // The reply's managedFields may carry a time that was never stored.
            return Ok(Some(Outcome::new(live.clone(), Basis::Server)));
        }
        let is_moved = live.resource_version() != outcome.object.resource_version();
        let is_no_op = is_moved
            && !self.force
            && work.is_no_op(live, &outcome, &work.compare(Some(live), &outcome));
        Ok(is_no_op.then_some(outcome))
    }

    /// The last word on a refusal: a way round it, or an explanation.
    async fn recover(
        &mut self,
        refusal: Box<Refusal>,
        takeover: &Takeover,
    ) -> Result<Outcome, Setback> {
        let work = Arc::clone(&self.work);
        let kind = work.address.kind();
        if work.dry_run && work.precedents.would_supply(&refusal) {
            return match self.negotiate(Judge::Schema(takeover)).await {
                Err(Setback::Refused(refusal)) => Err(self.explain(&refusal, takeover).into()),
                ended => ended,
            };
        }
        let is_just_defined = !work.dry_run && work.precedents.redefined(kind).is_some();
        let lags = refusal.is_unserved()
            || (refusal.is_undeclared() && work.schema.check(&self.body).is_empty());
        if is_just_defined && lags && self.round + 1 < ROUNDS {
            tokio::time::sleep(CRD_LAG).await;
            return Err(Setback::Raced);
        }
        if refusal.is_unserved() {
            self.session.forget_resources(kind);
        }
        if refusal.may_have_landed
            && let Some(landed) = self.look_up().await
        {
            return Ok(landed);
        }
        let error = self.explain(&refusal, takeover);
        match work.item.options.recreate {
            Some(consent) if self.calls_for_recreate(&error, takeover) => {
                self.recreate(consent, error).await
            }
            _ => Err(error.into()),
        }
    }

    /// After a write of unknown fate: the object, if it now is what the write would make it.
    async fn look_up(&self) -> Option<Outcome> {
        let live = self.session.get(&self.work.address.object()).await.ok()??;
        Self {
            live: Some(live),
            ..self.clone()
        }
        .probe()
        .await
        .ok()?
    }

    /// Runs writes that would do harm if they stopped half way, in a task that outlives a cancelled call.
    pub async fn uninterrupted<F>(
        &mut self,
        writes: impl FnOnce(Self) -> F,
    ) -> Result<Outcome, Setback>
    where
        F: Future<Output = (Self, Result<Outcome, Setback>)> + Send + 'static,
    {
        self.work.doubt_proofs();
        let task = writes(Self {
            session: self.session.with_grace(GRACE),
            ..self.clone()
        })
        .in_current_span();
        let task = self.work.call.engine.uninterrupted.spawn(task);
        let Ok(Ok((after, ended))) = tokio::time::timeout_at(self.session.deadline(), task).await
        else {
            return Err(failure(
                ErrorKind::Timeout,
                "time ran out; the writes that have begun go on",
            )
            .into());
        };
        (self.conflicts, self.warnings, self.may_have_landed) =
            (after.conflicts, after.warnings, after.may_have_landed);
        ended
    }

    /// The body with the preconditions that its guard stands for.
    pub fn guarded_body(&self) -> Cow<'_, Value> {
        let mut body = Cow::Borrowed(&self.body);
        match &self.live {
            _ if self.guard == Guard::None => {}
            Some(live) => {
                // Without the uid, an object that was deleted meanwhile would come back.
                body.to_mut().set_metadata("uid", live.uid());
                if self.guard == Guard::Version {
                    body.to_mut()
                        .set_metadata("resourceVersion", live.resource_version());
                }
            }
            // No object has this version, so it creates one or loses to whoever was faster.
            None if self.work.address.subresource == Subresource::None => {
                body.to_mut().set_metadata("resourceVersion", "1");
            }
            None => {}
        }
        body
    }
}
