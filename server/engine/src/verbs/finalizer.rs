//! Putting a finalizer and a set's note on a call's owner, and taking them off.

use applyd_api::v1::ApplyError;
use applyd_decide::address::Address;
use applyd_decide::error::Detail;
use applyd_decide::live::Live;
use applyd_decide::owner::{Owner, OwnerState};
use applyd_decide::owner_hold::{Hold, removing};
use applyd_decide::request::FinalizeOptions;
use applyd_decide::round::Round;
use applyd_decide::set_note::{self, SetNotes};
use applyd_decide::watch::Selection;
use applyd_decide::write;

use super::context::Context;
use super::held::parse_held;
use super::owner;
use super::race::{GuardedWrite, retry_lost_races};
use crate::cluster::Answer;

const SUBJECT: &str = "the owner's finalizer";

/// Whether the Watch's copy of the owner needs no write.
pub async fn is_known_to_hold(context: &Context, hold: &Hold<'_>) -> bool {
    let (session, visit) = (&context.session, &context.visit);
    let (Some(visit), Ok(Some(address))) = (visit, owner::address(session, hold.owner).await)
    else {
        return false;
    };

    let seen = visit.held(&address, Selection::Unlabelled).flatten();
    let copy = parse_held(session, &address, seen.as_ref()).await;
    matches!(copy, Ok(Some(live)) if matches!(hold.adding(&address, &live), Ok(None)))
}

/// If a member needs them, it succeeds only if the owner has both, and is not being deleted.
pub async fn add(context: &Context, hold: &Hold<'_>, dry_run: bool) -> Result<(), ApplyError> {
    make(context, hold.owner, Change::Add(hold), dry_run).await
}

/// What the owner says of the sets that a Finalize is to remove.
#[derive(Default)]
pub struct Noted {
    pub notes: SetNotes,
    /// They may stand in for parents that are gone.
    pub can_stand_in: bool,
}

pub async fn notes(context: &Context, call: &FinalizeOptions) -> Result<Noted, ApplyError> {
    let Some(address) = owner::address(&context.session, &call.owner).await? else {
        return Ok(Noted::default());
    };

    let live = match read(context, &address).await {
        Ok(Ok(live)) => live,
        Ok(Err(_)) => return Ok(Noted::default()),
        // A caller that names no finalizer needs no right on the owner.
        Err(refusal) if refusal.code == 403 && call.finalizer.is_none() => {
            return Ok(Noted::default());
        }
        Err(refusal) => return Err(refusal.to_error().about(SUBJECT)),
    };

    let notes = call.notes_on(&live);
    let can_stand_in = !notes.is_empty() && went_with_namespace(context, call, &live).await?;
    Ok(Noted {
        notes,
        can_stand_in,
    })
}

/// False if we may not know.
async fn went_with_namespace(
    context: &Context,
    call: &FinalizeOptions,
    owner: &Live,
) -> Result<bool, ApplyError> {
    let Some(address) = set_note::namespace_of(&call.owner) else {
        return Ok(false);
    };

    match context.session.get(&address).await {
        Ok(namespace) => Ok(namespace.is_some_and(|it| set_note::went_with_namespace(owner, &it))),
        Err(refusal) if refusal.code == 403 => Ok(false),
        Err(refusal) => Err(refusal.to_error().about("the owner's namespace")),
    }
}

/// For a Finalize that has removed the sets in `done`.
pub async fn remove(
    context: &Context,
    call: &FinalizeOptions,
    done: &SetNotes,
) -> Result<(), ApplyError> {
    make(
        context,
        &call.owner,
        Change::Remove(call, done),
        call.dry_run,
    )
    .await
}

#[derive(Clone, Copy)]
enum Change<'a> {
    Add(&'a Hold<'a>),
    Remove(&'a FinalizeOptions, &'a SetNotes),
}

async fn make(
    context: &Context,
    owner: &Owner,
    change: Change<'_>,
    dry_run: bool,
) -> Result<(), ApplyError> {
    let changed = async {
        // An owner of a kind that is not served is one that a test has made up.
        let Some(address) = owner::address(&context.session, owner).await? else {
            return Ok(());
        };

        let mut write = FinalizerWrite {
            context,
            address,
            change,
            dry_run,
        };
        retry_lost_races(&mut write).await
    };

    changed.await.map_err(|it| it.about(SUBJECT))
}

struct FinalizerWrite<'a> {
    context: &'a Context,
    address: Address,
    change: Change<'a>,
    dry_run: bool,
}

impl GuardedWrite for FinalizerWrite<'_> {
    type Output = ();

    async fn attempt(&mut self, _: Round) -> Result<Option<()>, ApplyError> {
        let Some(mut patch) = self.read_and_decide().await? else {
            return Ok(Some(()));
        };
        if self.dry_run {
            patch = patch.as_dry_run();
        }

        match self.context.session.patch(&patch).await {
            Ok(_) if patch.dry_run => {}
            Ok(_) => {
                let object = self.address.to_name();
                let is_added = matches!(self.change, Change::Add(_));
                tracing::info!(%object, manager = patch.manager, is_added, "wrote a finalizer");
            }
            Err(refusal) if refusal.is_stale() || refusal.is_absent() => return Ok(None),
            Err(refusal) => return Err(refusal.to_unquoted_error()),
        }
        Ok(Some(()))
    }
}

impl FinalizerWrite<'_> {
    /// None if the owner is as it should be.
    async fn read_and_decide(&self) -> Result<Option<write::Patch>, ApplyError> {
        let address = &self.address;

        match (read(self.context, address).await?, self.change) {
            (Ok(live), Change::Add(hold)) => hold.adding(address, &live),
            (Ok(live), Change::Remove(call, done)) => removing(call, done, address, &live),
            (Err(absence), Change::Add(hold)) => hold.check(absence).map(|()| None),
            (Err(_), Change::Remove(..)) => Ok(None),
        }
    }
}

/// The object that has the owner's name, or why there is none.
async fn read(context: &Context, address: &Address) -> Answer<Result<Live, OwnerState>> {
    match context.session.get_existing(address).await {
        Ok(live) => {
            if let Some(visit) = &context.visit {
                visit.note_owner(address, &live);
            }
            Ok(Ok(live))
        }
        Err(refusal) if refusal.never_existed => Ok(Err(OwnerState::MadeUp)),
        Err(refusal) if refusal.is_absent() => Ok(Err(OwnerState::Gone)),
        Err(refusal) => Err(refusal),
    }
}
