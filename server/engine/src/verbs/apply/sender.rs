//! Sending drafts, and keeping what the answers say on the side.

use std::time::Duration;

use applyd_api::v1::{ApplyError, Basis, ErrorKind};
use applyd_decide::cause::Cause;
use applyd_decide::conflict::Conflict;
use applyd_decide::draft::{Draft, Purpose};
use applyd_decide::error::failure;
use applyd_decide::intent::Intent;
use applyd_decide::migration;
use applyd_decide::object::Object;
use applyd_decide::outcome::Applied;
use applyd_decide::owner::{Owner, OwnerState};
use applyd_decide::refusal::Refusal;
use applyd_decide::remedy::Remedy;
use applyd_decide::round::Round;
use applyd_decide::scale;
use applyd_decide::simulation::{self, Merged};
use serde_json::Value;
use tokio::time::timeout_at;
use tracing::Instrument;

use crate::cluster::{Answer, Session, Written};
use crate::events::Report;
use crate::verbs::context::Context;
use crate::verbs::fence::Fence;
use crate::verbs::owner;

/// What a sequence of writes gets to finish in, once begun, whatever becomes of
/// the caller.
const GRACE: Duration = Duration::from_secs(60);

/// Who says what a draft comes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Via {
    Write,
    DryRun,
    /// applyd merges, because a dry run would not see what precedes the apply.
    Simulation,
}

/// The requests of one attempt at one object.
#[derive(Clone)]
pub struct Sender {
    pub context: Context,
    round: Round,
    /// Those of the server's latest answer.
    pub warnings: Vec<String>,
    /// applyd's own, which no later answer replaces.
    pub notes: Vec<String>,
    pub conflicts: Vec<Conflict>,
    /// A write may be part of what the next read finds.
    pub may_have_landed: bool,
    /// The object was deleted in order to be created again.
    pub has_recreated: bool,
    /// The object in a record, whose secrets an answer may quote.
    pub recorded: Option<Value>,
}

impl Sender {
    pub fn new(context: &Context, round: Round) -> Self {
        Self {
            context: context.clone(),
            round,
            warnings: Vec::new(),
            notes: Vec::new(),
            conflicts: Vec::new(),
            may_have_landed: false,
            has_recreated: false,
            recorded: None,
        }
    }

    pub fn session(&self) -> &Session {
        &self.context.session
    }

    /// The fence that a write to this object has to pass.
    pub fn fence(&self, intent: &Intent) -> Option<&Fence> {
        let fence = self.context.fence.as_deref()?;
        intent.call().governs(intent.item()).then_some(fence)
    }

    /// Whether a write to this object would first have to take the set's lease.
    pub fn needs_lease(&self, intent: &Intent) -> bool {
        self.fence(intent).is_some_and(|fence| !fence.is_held())
    }

    /// To be called before each write to the object. Returns the session for it.
    pub async fn begin_write(&self, intent: &Intent) -> Result<Session, ApplyError> {
        self.context.memory.invalidate(intent.address());

        match self.fence(intent) {
            Some(fence) => fence.hold(self.session()).await,
            None => Ok(self.session().clone()),
        }
    }

    /// Reads the owner, if `draft` would newly leave an existing object to it.
    pub async fn check_owner(&mut self, draft: &mut Draft) -> Result<(), ApplyError> {
        let Some(owner) = draft.owner_to_check() else {
            return Ok(());
        };

        let state = self.read_adopting_owner(owner).await?;
        draft.check_owner(state)
    }

    /// Warns if applyd may not read it.
    pub async fn read_adopting_owner(&mut self, owner: &Owner) -> Result<OwnerState, ApplyError> {
        let state = owner::read(self.session(), owner).await?;

        if state == OwnerState::Forbidden {
            self.notes.push(owner.unchecked_warning());
        }
        Ok(state)
    }

    pub fn add_to(self, report: &mut Report) {
        report.warnings.extend(self.warnings);
        report.warnings.extend(self.notes);
        report.conflicts = self.conflicts;
        report.recorded = self.recorded;
    }

    /// Sends `draft`, and again as each of its conflicts is resolved.
    pub async fn send(&mut self, draft: &mut Draft, via: Via) -> Result<Applied, Remedy> {
        loop {
            let sent = match via {
                Via::Simulation => self.simulate(draft).await,
                _ if draft.purpose() == Purpose::Scale => self.scale(draft, via).await,
                _ => self.apply(draft, via).await,
            };

            match sent {
                Err(Remedy::Resolve(resolved)) => *draft = *resolved,
                ended => return ended,
            }
        }
    }

    /// The object in an answer to a request for `draft`, or else the remedy.
    pub fn accept(&mut self, draft: &Draft, answer: Answer<Written>) -> Result<Value, Remedy> {
        match answer {
            Ok(Written { object, warnings }) => {
                self.warnings = warnings;
                Ok(object)
            }
            Err(refusal) => {
                self.warnings.clone_from(&refusal.warnings);
                self.may_have_landed |= refusal.may_have_landed;
                Err(Remedy::of(draft, &refusal, self.round))
            }
        }
    }

    /// Runs writes that would do harm if they stopped half way, in a task that
    /// outlives a cancelled call.
    pub async fn detached<T, E, F>(&mut self, writes: impl FnOnce(Self) -> F) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<ApplyError> + Send + 'static,
        F: Future<Output = (Self, Result<T, E>)> + Send + 'static,
    {
        let mut sender = self.clone();
        sender.context.session = self.session().with_grace(GRACE);
        let task = self
            .context
            .detached
            .spawn(writes(sender).in_current_span());

        let Ok(Ok((sender, ended))) = timeout_at(self.session().deadline(), task).await else {
            let message = "time ran out; the writes that have begun go on";
            return Err(failure(ErrorKind::Timeout, message).into());
        };
        self.warnings = sender.warnings;
        self.notes = sender.notes;
        self.may_have_landed = sender.may_have_landed;
        self.has_recreated = sender.has_recreated;
        ended
    }

    async fn apply(&mut self, draft: &Draft, via: Via) -> Result<Applied, Remedy> {
        let answer = self.request(draft, via).await?;
        let mut object = self.accept(draft, answer)?;

        if draft.restore_emptied(&mut object) && via == Via::Write {
            let answer = self.session().apply(&draft.repeat(&object)).await;
            object = self.accept(draft, answer)?;
        }
        Ok(Applied::new(object.into()))
    }

    async fn scale(&mut self, draft: &Draft, via: Via) -> Result<Applied, Remedy> {
        let before = draft.live().ok_or(Remedy::ReadAgain)?;
        if draft.is_empty() {
            return Ok(Applied::new(before.clone()));
        }

        let mut answer = self.request(draft, via).await?;
        if let Err(refusal) = &answer
            && let Some(patch) = scale::as_merge_patch(draft.intent(), before, refusal)
        {
            answer = self.session().patch(&patch).await;
        }
        Ok(Applied::new(self.accept(draft, answer)?.into()))
    }

    async fn request(&self, draft: &Draft, via: Via) -> Result<Answer<Written>, ApplyError> {
        if via != Via::Write {
            return Ok(self.session().apply(&draft.request(true)).await);
        }

        let session = self.begin_write(draft.intent()).await?;
        Ok(session.apply(&draft.request(false)).await)
    }

    async fn simulate(&mut self, draft: &Draft) -> Result<Applied, Remedy> {
        let object = match simulation::merge(draft)? {
            Merged::Final(object) => object,
            Merged::ForSchema(object) => self.validate(draft, object).await?,
            Merged::ForServer(patch, managed_fields) => {
                let answer = self.session().patch(&patch).await;

                // The patch was made for the object as it was read.
                let is_unfit = answer.as_ref().is_err_and(|it| it.is_unfit_patch());
                if is_unfit && self.round == Round::FIRST {
                    return Err(Remedy::ReadAgain);
                }

                let mut object = self.accept(draft, answer)?;
                object.set_metadata("managedFields", managed_fields);
                self.try_migration(draft).await?;
                object
            }
        };

        Ok(Applied {
            basis: Basis::Simulated,
            changed_other_managers: draft.migration().is_some(),
            ..Applied::new(object.into())
        })
    }

    /// Asks whether the object would keep its managedFields, where that is in doubt.
    async fn try_migration(&mut self, draft: &Draft) -> Result<(), Remedy> {
        let Some(trial) = simulation::trial(draft) else {
            return Ok(());
        };

        let answer = self.session().patch(&trial).await;
        let answer = answer.and_then(|it| migration::check_tracked(&it.object).map(|()| it));
        self.accept(draft, answer).map(drop)
    }

    async fn validate(&self, draft: &Draft, object: Value) -> Result<Value, Remedy> {
        let (schema, old) = (draft.intent().schema(), draft.live());
        let (object, faults) =
            super::validate::validate(&self.context, schema, object, old).await?;
        if faults.is_empty() {
            return Ok(object);
        }

        let causes = faults.into_iter().map(|fault| Cause {
            reason: fault.reason.to_owned(),
            message: fault.message,
            field: fault.field,
        });
        let refusal = Refusal {
            causes: causes.collect(),
            ..Refusal::new(422, "")
        };
        Err(Remedy::of(draft, &refusal, self.round))
    }
}
