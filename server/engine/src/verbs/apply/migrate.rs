//! The writes of a migration: the new managedFields, the apply, and on failure
//! the old managedFields again.

use applyd_api::v1::ApplyError;
use applyd_decide::draft::Draft;
use applyd_decide::intent::Intent;
use applyd_decide::live::Live;
use applyd_decide::migration::{self, Migration, Undo};
use applyd_decide::outcome::Applied;
use applyd_decide::remedy::Remedy;
use applyd_decide::round::Round;

use super::sender::{Sender, Via};
use crate::cluster::{Answer, Session};
use crate::verbs::race::{GuardedWrite, retry_lost_races};

/// Carries out the previewed migration of `draft`, and then the apply.
pub async fn migrate(sender: &mut Sender, draft: &Draft) -> Result<Applied, Remedy> {
    let draft = draft.clone();
    sender.begin_write(draft.intent()).await?;

    let writes = |mut sender| async move {
        let ended = migrate_or_undo(&mut sender, &draft).await;
        (sender, ended)
    };
    sender.detached(writes).await
}

async fn migrate_or_undo(sender: &mut Sender, draft: &Draft) -> Result<Applied, Remedy> {
    let (Some(migration), Some(original)) = (draft.migration(), draft.live()) else {
        return Err(Remedy::ReadAgain);
    };

    let ended = migrate_and_apply(sender, draft, migration, original).await;
    if ended.is_err() {
        let mut undo = UndoWrite {
            session: sender.session(),
            intent: draft.intent(),
            migration,
            original,
        };
        if let Err(error) = retry_lost_races(&mut undo).await {
            let warning = "the fields that were taken over could not be handed back";
            sender.notes.push(format!("{warning}: {error}"));
        }
    }
    ended
}

async fn migrate_and_apply(
    sender: &mut Sender,
    draft: &Draft,
    migration: &Migration,
    original: &Live,
) -> Result<Applied, Remedy> {
    let intent = draft.intent();

    let claim = migration::claim(intent, migration, original);
    let answer = sender.session().patch(&claim).await;
    let mut live = Live::from(sender.accept(draft, answer)?);

    if let Some(empty) = migration::empty(intent, migration, &live) {
        let answer = sender.session().patch(&empty).await;
        live = sender.accept(draft, answer)?.into();
    }

    let mut draft = draft.clone();
    draft.follow_migration(live);
    Ok(Applied {
        changed_other_managers: true,
        ..sender.send(&mut draft, Via::Write).await?
    })
}

struct UndoWrite<'a> {
    session: &'a Session,
    intent: &'a Intent,
    migration: &'a Migration,
    original: &'a Live,
}

impl GuardedWrite for UndoWrite<'_> {
    type Output = ();

    async fn attempt(&mut self, _: Round) -> Result<Option<()>, ApplyError> {
        match self.read_and_undo().await {
            Ok(()) => Ok(Some(())),
            Err(refusal) if refusal.is_stale() => Ok(None),
            Err(refusal) => Err(refusal.into()),
        }
    }
}

impl UndoWrite<'_> {
    async fn read_and_undo(&self) -> Answer<()> {
        let (session, intent) = (self.session, self.intent);
        let Some(mut live) = session.get(&intent.address().object()).await? else {
            return Ok(());
        };
        let Some(undo) = Undo::new(intent, self.migration, self.original, &live) else {
            return Ok(());
        };

        if let Some(values) = undo.values(intent, &live) {
            live = session.patch(&values).await?.object.into();
        }

        let mut patch = undo.managed_fields(intent, &live);
        if let Some(in_old_version) = undo.in_old_version(intent, &live) {
            let trial = session.patch(&patch.as_dry_run()).await?;

            if migration::check_tracked(&trial.object).is_err() {
                let trial = session.patch(&in_old_version.as_dry_run()).await?;
                Undo::check_lossless(intent, &live, trial.object)?;
                patch = in_old_version;
            }
        }
        session.patch(&patch).await?;
        Ok(())
    }
}
