//! Giving an object its final marks, after a write that left provisional ones:
//! the hold of an adoption, or the annotation of a recreate.

use applyd_api::v1::ApplyError;
use applyd_decide::digest::Digest;
use applyd_decide::draft::Draft;
use applyd_decide::live::Live;
use applyd_decide::outcome::Applied;
use applyd_decide::remedy::Remedy;
use applyd_decide::round::Round;

use super::record;
use super::sender::{Sender, Via};
use crate::verbs::race::{GuardedWrite, retry_lost_races};

/// `applied` is what `draft` has made. None if others have changed the object
/// meanwhile, so that it has to be read again.
pub async fn follow_up(
    sender: &mut Sender,
    draft: &Draft,
    mut applied: Applied,
) -> Result<Option<Applied>, ApplyError> {
    let mut next = draft.follow_up(&applied.live)?;

    while let Some(draft) = next {
        sender.may_have_landed = true;
        let mut write = FollowUp {
            sender,
            draft,
            is_overtaken: false,
        };
        let Some(live) = retry_lost_races(&mut write).await? else {
            return Ok(None);
        };

        next = write.draft.follow_up(&live)?;
        applied.live = live;
    }
    Ok(Some(applied))
}

struct FollowUp<'a> {
    sender: &'a mut Sender,
    draft: Draft,
    is_overtaken: bool,
}

impl GuardedWrite for FollowUp<'_> {
    type Output = Option<Live>;

    async fn attempt(&mut self, _: Round) -> Result<Option<Option<Live>>, ApplyError> {
        let (intent, live) = (self.draft.intent(), self.draft.live());
        if self.is_overtaken
            || record::unfinished(self.sender, intent, live)
                .await?
                .is_some()
        {
            return Ok(Some(None));
        }

        let mut draft = self.draft.clone();
        self.sender.check_owner(&mut draft).await?;

        // The first write's warnings are those about the manifest.
        let warnings = self.sender.warnings.clone();
        let sent = self.sender.send(&mut draft, Via::Write).await;
        self.sender.warnings = warnings;

        match sent {
            Ok(applied) => {
                self.draft = draft;
                Ok(Some(Some(applied.live)))
            }
            Err(Remedy::Fail(error)) => Err(error),
            Err(_) => Ok(None),
        }
    }

    /// A new object's status is often written at once, which is no obstacle.
    async fn read_again(&mut self) -> Result<(), ApplyError> {
        let address = self.draft.intent().address();
        let now = self.sender.session().get(address).await?;

        match (now, self.draft.live()) {
            (Some(now), Some(before)) if Digest::is_same(&now, before, address) => {
                self.draft = self.draft.against(now);
            }
            _ => self.is_overtaken = true,
        }
        Ok(())
    }
}
