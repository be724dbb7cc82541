//! The writes of a recreate: the dry run, the delete, and the create.

use std::ops::ControlFlow;
use std::time::Duration;

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_decide::address::Address;
use applyd_decide::draft::Draft;
use applyd_decide::error::failure;
use applyd_decide::live::Live;
use applyd_decide::object::Object;
use applyd_decide::outcome::Applied;
use applyd_decide::recreate::Recreation;
use applyd_decide::remedy::Remedy;
use tokio::time::sleep;

use super::sender::{Sender, Via};
use crate::cluster::{Poll, Session};
use crate::verbs::remove::{Removal, remove};

/// It polls, because a recreate must not need the right to watch.
const PAUSE: Duration = Duration::from_millis(200);

pub async fn recreate(sender: &mut Sender, recreation: Recreation) -> Result<Applied, Remedy> {
    match sender.session().try_create(&recreation.trial()).await {
        // The name is free, so the old object has gone meanwhile.
        Ok(_) => return Err(Remedy::ReadAgain),
        Err(refusal) => recreation.check_trial(&refusal)?,
    }

    let intent = recreation.replacement().intent();
    let applied = if intent.is_dry_run() {
        recreation.preview()?
    } else {
        sender.context.memory.invalidate(intent.address());
        let writes = |mut sender| async move {
            let ended = delete_and_create(&mut sender, &recreation).await;
            (sender, ended)
        };
        sender.detached(writes).await?
    };

    Ok(Applied {
        is_recreated: true,
        ..applied
    })
}

async fn delete_and_create(
    sender: &mut Sender,
    recreation: &Recreation,
) -> Result<Applied, Remedy> {
    let (session, old) = (sender.session(), recreation.old());
    let intent = recreation.replacement().intent();
    let address = intent.address();

    let has_changed = |now: &Live| (!recreation.holds_for(now)).then_some(());
    let removal = remove(session, address, old, recreation.deletion(), has_changed).await?;
    let Removal::Deleted(remains) = removal else {
        return Err(Remedy::ReadAgain);
    };

    let (object, manager) = (address.to_name(), &intent.manager().name);
    tracing::info!(%object, manager, "deleted an object to recreate it");

    if remains.is_some() {
        await_gone(session, address, old.uid()).await?;
    }
    create(sender, recreation.replacement()).await
}

async fn await_gone(session: &Session, address: &Address, uid: &str) -> Result<(), ApplyError> {
    let look = |()| async {
        Ok::<_, ApplyError>(match session.get(address).await? {
            Some(now) if now.uid() == uid => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        })
    };

    sleep(PAUSE).await;
    let gone = Poll::every(PAUSE, session.deadline()).run((), look).await?;
    gone.break_value().ok_or_else(|| {
        let message = "it is deleted, but finalizers still hold the old one";
        failure(ErrorKind::Timeout, message)
    })
}

/// The kept values now exist only here, so a passing fault is waited out.
async fn create(sender: &mut Sender, replacement: &Draft) -> Result<Applied, Remedy> {
    let poll = Poll::every(PAUSE, sender.session().deadline());
    let created = poll.run((sender, ApplyError::default()), |(sender, _)| async move {
        match sender.send(&mut replacement.clone(), Via::Write).await {
            Err(Remedy::Fail(error)) if error.retryable => {
                Ok(ControlFlow::Continue((sender, error)))
            }
            ended => ended.map(ControlFlow::Break),
        }
    });

    match created.await? {
        ControlFlow::Break(applied) => Ok(applied),
        ControlFlow::Continue((_, last_error)) => Err(last_error.into()),
    }
}
