//! The writes of a recreate: the record, the delete, and the create.
//!
//! From the delete on, the record is all that is left of the object. Any call
//! that finds it goes on from there, by [`finish`].

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_decide::address::Address;
use applyd_decide::deletion::Deletion;
use applyd_decide::draft::Draft;
use applyd_decide::error::{Detail, failure};
use applyd_decide::intent::Intent;
use applyd_decide::live::Live;
use applyd_decide::migration::hand_back;
use applyd_decide::object::Object;
use applyd_decide::outcome::Applied;
use applyd_decide::owner::OwnerState;
use applyd_decide::ownership;
use applyd_decide::record::Record;
use applyd_decide::recreate::{self, Recreation};
use applyd_decide::remedy::Remedy;
use tokio::time::{Instant, sleep};

use super::follow_up::follow_up;
use super::record::{self, Saved};
use super::sender::{Sender, Via};
use crate::cluster::{Poll, Session};
use crate::verbs::owner;
use crate::verbs::remove::{Removal, remove};

/// It polls, because a recreate must not need the right to watch.
const PAUSE: Duration = Duration::from_millis(200);
/// For how long a passing fault is waited out, when a later call can go on.
const PATIENCE: Duration = Duration::from_secs(5);

/// The object, or None if it has to be read again.
type Ended = Result<Option<Applied>, ApplyError>;

pub async fn recreate(sender: &mut Sender, recreation: Recreation) -> Ended {
    sender.conflicts = recreation.yielded().to_vec();
    match sender.session().try_create(&recreation.trial()).await {
        // The name is free, so the old object has gone meanwhile.
        Ok(_) => return Ok(None),
        Err(refusal) => recreation.check_trial(&refusal)?,
    }

    if recreation.intent().is_dry_run() {
        return Ok(Some(recreated(recreation.preview()?)));
    }

    // Storing a record for a delete that is refused would wake the operator.
    let address = recreation.intent().address();
    let dry_run = recreation.deletion().as_dry_run();
    match sender
        .session()
        .delete(&dry_run.request(address, recreation.old()))
        .await
    {
        Err(refusal) if !refusal.is_stale() => return Err(refusal.into()),
        _ => sender.context.memory.invalidate(address),
    }
    let writes = |mut sender| async move {
        let ended = replace(&mut sender, &recreation).await;
        (sender, ended)
    };
    sender.detached(writes).await
}

/// Goes on with the recreate that left `record`. `live` is an object that a
/// late create has put in the gap.
pub async fn finish(
    sender: &mut Sender,
    intent: &Arc<Intent>,
    live: Option<&Live>,
    record: Record,
) -> Ended {
    // This also checks that the record is ours, before anything is deleted.
    let mut draft = Draft::replacement(intent, &record, sender.session().now())?;
    if let Some(owner) = ownership::owner_of_new_set(intent, record.object()) {
        owner.check_adopts(sender.read_adopting_owner(owner).await?)?;
    }

    if intent.is_dry_run() {
        // The server would judge it as a change of the object that is in the way.
        let via = if live.is_some() {
            Via::Simulation
        } else {
            Via::DryRun
        };
        return Ok(settle(sender.send(&mut draft, via).await)?.map(recreated));
    }

    if let Some(live) = live {
        let has_changed =
            |now: &Live| (now.resource_version() != live.resource_version()).then_some(());
        announce(sender, intent, live).await?;
        if !delete(
            sender,
            intent,
            live,
            recreate::deletion(intent, &record),
            has_changed,
        )
        .await?
        {
            return Ok(None);
        }
    }
    create_or_put_back(sender, intent, &record).await
}

async fn replace(sender: &mut Sender, recreation: &Recreation) -> Ended {
    let (intent, old) = (recreation.intent(), recreation.old());
    let (record, is_new) = match record::save(sender, recreation).await? {
        Saved::Stored { record, is_new } => (record, is_new),
        Saved::Refused => (recreation.record().clone(), false),
        Saved::Stale => return Ok(None),
    };

    if let Err(error) = clear_the_way(sender, intent, old, &record).await {
        discard_if_needless(sender, intent, &record, is_new).await?;
        return Err(error);
    }

    let has_changed = |now: &Live| (!recreation.holds_for(now)).then_some(());
    match delete(sender, intent, old, recreation.deletion(), has_changed).await {
        Ok(true) => {
            let record = record::latest(sender.session(), intent, record).await?;
            create_or_put_back(sender, intent, &record).await
        }
        // The delete may have landed, or may still.
        Err(error) if error.retryable => Err(error),
        ended => {
            discard_if_needless(sender, intent, &record, is_new).await?;
            ended.map(|_| None)
        }
    }
}

/// What has to hold between storing the record and the delete.
async fn clear_the_way(
    sender: &Sender,
    intent: &Intent,
    old: &Live,
    record: &Record,
) -> Result<(), ApplyError> {
    // An orphaning that is under way may miss the record, which is then collected.
    if let Some(owner) = &intent.call().owner
        && record
            .stored()
            .is_some_and(|(it, _)| it.controller().is_some())
        && owner::read(sender.session(), owner).await? == OwnerState::Orphaning
    {
        return owner.check_adopts(OwnerState::Orphaning);
    }

    announce(sender, intent, old).await
}

async fn announce(sender: &Sender, intent: &Intent, old: &Live) -> Result<(), ApplyError> {
    match sender.fence(intent) {
        Some(fence) => fence.announce(&[old]).await,
        None => Ok(()),
    }
}

async fn discard_if_needless(
    sender: &mut Sender,
    intent: &Intent,
    record: &Record,
    is_new: bool,
) -> Result<(), ApplyError> {
    if let Ok(Some(now)) = sender.session().get(intent.address()).await
        && record.is_needless(&now, is_new)
    {
        record::discard(sender, intent, record).await?;
    }
    Ok(())
}

/// Says whether we deleted `old`, and returns only once it is gone.
async fn delete(
    sender: &mut Sender,
    intent: &Intent,
    old: &Live,
    deletion: Deletion,
    has_changed: impl Fn(&Live) -> Option<()> + Sync,
) -> Result<bool, ApplyError> {
    let (session, fence, address) = (sender.session(), sender.fence(intent), intent.address());
    let removal = remove(session, fence, address, old, deletion, has_changed).await?;
    let Removal::Deleted(remains) = removal else {
        return Ok(false);
    };
    let (object, manager) = (address.to_name(), &intent.manager().name);
    tracing::info!(%object, manager, "deleted an object to recreate it");

    if remains.is_some() {
        await_gone(session, address, old.uid()).await?;
    }
    sender.has_recreated = true;
    Ok(true)
}

async fn await_gone(session: &Session, address: &Address, uid: &str) -> Result<(), ApplyError> {
    let look = |()| async {
        match session.get(address).await {
            Ok(Some(now)) if now.uid() == uid => Ok(ControlFlow::Continue(())),
            Ok(_) => Ok(ControlFlow::Break(())),
            Err(refusal) if refusal.to_error().retryable => Ok(ControlFlow::Continue(())),
            Err(refusal) => Err(refusal),
        }
    };

    sleep(PAUSE).await;
    let gone = Poll::every(PAUSE, session.deadline()).run((), look).await?;
    gone.break_value().ok_or_else(|| {
        let message = "it is deleted, but finalizers still hold the old one";
        failure(ErrorKind::Timeout, message)
    })
}

async fn create_or_put_back(sender: &mut Sender, intent: &Arc<Intent>, record: &Record) -> Ended {
    sender.has_recreated = true;
    // With no record to go on from, the values count for more than the set's order.
    if record.stored().is_none() {
        sender.context.fence = None;
    }

    let replacement = Draft::replacement(intent, record, sender.session().now())?;
    let error = match create(sender, &replacement, record).await {
        // The next attempt gives the fields back, as any later call would.
        Ok(Some(_)) if record.is_growth() => return Ok(None),
        Ok(Some(applied)) => return follow_up(sender, &replacement, recreated(applied)).await,
        Ok(None) => return Ok(None),
        Err(error) => error,
    };

    if !error.retryable && put_back(sender, intent, record).await {
        return Err(error.about("the new one is refused, so the old one is put back"));
    }
    let error = error.about("it was deleted, and could not be created again");
    match record.stored() {
        Some(_) => Err(error.adding("Its values are saved for the next call")),
        None => Err(error),
    }
}

/// Says whether the old object is back.
async fn put_back(sender: &mut Sender, intent: &Arc<Intent>, record: &Record) -> bool {
    let Some(old) = Draft::restoration(intent, record, sender.session().now()) else {
        return false;
    };
    let Ok(Some(applied)) = create(sender, &old, record).await else {
        return false;
    };

    // The next call does whatever of this is left undone, or takes all the
    // fields for ours.
    if let Ok(Some(applied)) = follow_up(sender, &old, applied).await {
        let patch = hand_back(intent, record, &applied.live);
        let _ = sender.session().patch(&patch).await;
    }
    true
}

/// A passing fault is waited out, and to the last if the values exist only here.
async fn create(sender: &mut Sender, draft: &Draft, record: &Record) -> Ended {
    let mut deadline = sender.session().deadline();
    if record.stored().is_some() {
        deadline = deadline.min(Instant::now() + PATIENCE);
    }

    let poll = Poll::every(PAUSE, deadline);
    let created = poll.run((sender, ApplyError::default()), |(sender, _)| async move {
        match settle(sender.send(&mut draft.clone(), Via::Write).await) {
            Err(error) if error.retryable && error.kind() != ErrorKind::Stale => {
                Ok(ControlFlow::Continue((sender, error)))
            }
            ended => ended.map(ControlFlow::Break),
        }
    });

    match created.await? {
        ControlFlow::Break(applied) => Ok(applied),
        ControlFlow::Continue((_, last_error)) => Err(last_error),
    }
}

/// All that can stand in the way of a create, but a failure, is another object.
fn settle(sent: Result<Applied, Remedy>) -> Ended {
    match sent {
        Ok(applied) => Ok(Some(applied)),
        Err(Remedy::Fail(error)) => Err(error),
        Err(_) => Ok(None),
    }
}

fn recreated(applied: Applied) -> Applied {
    Applied {
        is_recreated: true,
        ..applied
    }
}
