//! What a refusal of an apply calls for.

use applyd_api::v1::ApplyError;

use crate::conflict::{self, Conflict, Contested};
use crate::draft::{Draft, Purpose};
use crate::recreate::Recreation;
use crate::refusal::Refusal;
use crate::round::Round;
use crate::{diagnosis, growth};

/// How often a conflict that the live object does not bear out leads to a new
/// read.
const REREADS: u32 = 3;

/// The next step for an object whose apply did not go through.
pub enum Remedy {
    /// Send this instead. It forces the conflicting fields, or leaves them out.
    Resolve(Box<Draft>),
    /// Start over with this, whose migration deals with what is in the way.
    Migrate(Box<Draft>),
    /// Start over with this, which the schema judges in place of the server.
    Simulate(Box<Draft>),
    /// Delete the object and create it again.
    Recreate(Box<Recreation>),
    /// The object is no longer as it was read.
    ReadAgain,
    /// The API server does not yet serve what the call's CRD has come to say.
    AwaitDefinition,
    /// Ask whether the write landed after all. If not, this remedy holds.
    LookUp(Box<Remedy>),
    /// Fail for these conflicts, which no rule resolves.
    Blocked(Vec<Conflict>),
    /// Fail.
    Fail(ApplyError),
}

impl From<ApplyError> for Remedy {
    fn from(error: ApplyError) -> Self {
        Self::Fail(error)
    }
}

impl Remedy {
    /// The remedy for the API server's `refusal` of `draft`.
    pub fn of(draft: &Draft, refusal: &Refusal, round: Round) -> Self {
        if refusal.field_conflicts().next().is_some() {
            return Self::for_reported_conflicts(draft, refusal, round);
        }
        if refusal.is_stale() {
            return Self::ReadAgain;
        }

        match draft.purpose() {
            Purpose::Manifest | Purpose::Simulation => Self::for_manifest(draft, refusal, round),
            Purpose::Marks | Purpose::Replacement | Purpose::Scale => {
                Self::Fail(refusal.to_error())
            }
        }
    }

    fn for_reported_conflicts(draft: &Draft, refusal: &Refusal, round: Round) -> Self {
        let (intent, live) = (draft.intent(), draft.live());
        let contested = conflict::read(intent, live, draft.body(), refusal);

        if round.races_lost() < REREADS && !conflict::are_visible_in(live, intent, &contested) {
            return Self::ReadAgain;
        }
        Self::for_conflicts(draft, contested)
    }

    pub(crate) fn for_conflicts(draft: &Draft, contested: Contested) -> Self {
        match draft.resolving(contested) {
            Ok(resolved) => Self::Resolve(Box::new(resolved)),
            Err(conflicts) => Self::Blocked(conflicts),
        }
    }

    fn for_manifest(draft: &Draft, refusal: &Refusal, round: Round) -> Self {
        let intent = draft.intent();

        let unblocked = draft
            .removing_blockers(refusal)
            .or_else(|| draft.moving_entries(refusal))
            .or_else(|| draft.skipping_migration(refusal));
        if let Some(unblocked) = unblocked {
            return Self::Migrate(Box::new(unblocked));
        }
        if intent.is_dry_run() && intent.earlier().would_supply(refusal) {
            return Self::Simulate(Box::new(draft.simulated()));
        }
        if is_ahead_of_server(draft, refusal) && !round.is_last() {
            return Self::AwaitDefinition;
        }

        let remedy = Self::last_resort(draft, diagnosis::explain(draft, refusal));
        if refusal.may_have_landed {
            return Self::LookUp(Box::new(remedy));
        }
        remedy
    }

    fn last_resort(draft: &Draft, error: ApplyError) -> Self {
        if draft.intent().options().grow_claims
            && let Some(old) = draft.live()
            && let Some(grown) = growth::grown(old, draft.body(), &error)
        {
            return Self::recreating(Recreation::of_growth(draft, old, &grown, error));
        }

        let Some(consent) = draft.intent().options().recreate else {
            return Self::Fail(error);
        };
        if !diagnosis::needs_recreate(draft, &error) {
            return Self::Fail(error);
        }
        let Some(old) = draft.live() else {
            return Self::ReadAgain;
        };

        Self::recreating(Recreation::new(draft, old, consent, error))
    }

    fn recreating(recreation: Result<Recreation, ApplyError>) -> Self {
        match recreation {
            Ok(recreation) => Self::Recreate(Box::new(recreation)),
            Err(error) => Self::Fail(error),
        }
    }
}

/// Whether the refusal is by the CRD as it was before this call wrote it.
fn is_ahead_of_server(draft: &Draft, refusal: &Refusal) -> bool {
    let intent = draft.intent();
    if intent.is_dry_run() || !intent.is_redefined() {
        return false;
    }

    refusal.is_unserved()
        || (refusal.is_undeclared() && intent.schema().check(draft.body()).is_empty())
}
