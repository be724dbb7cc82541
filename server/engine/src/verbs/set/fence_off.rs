//! Moving a member's resourceVersion, so that an earlier call's delete misses it.

use applyd_api::v1::ApplyError;
use applyd_decide::address::Address;
use applyd_decide::error::Detail;
use applyd_decide::live::Live;
use applyd_decide::object::Object;
use applyd_decide::round::Round;

use crate::cluster::Session;
use crate::verbs::fence::Fence;
use crate::verbs::race::GuardedWrite;

pub struct FenceOff<'a> {
    pub session: &'a Session,
    pub fence: &'a Fence,
    pub address: &'a Address,
    /// None if the delete was faster.
    pub live: Option<Live>,
}

impl GuardedWrite for FenceOff<'_> {
    type Output = ();

    async fn attempt(&mut self, _: Round) -> Result<Option<()>, ApplyError> {
        let Some(live) = &self.live else {
            return Ok(Some(()));
        };
        let session = self.fence.hold(self.session).await?;
        let patches = self.fence.tenure().await.fence_off(self.address, live);

        for patch in &patches {
            match session.patch(patch).await {
                Err(refusal) if refusal.is_absent() || refusal.is_stale() => return Ok(None),
                Err(it) => return Err(it.to_unquoted_error().about(self.address.to_name())),
                Ok(_) => {}
            }
        }
        Ok(Some(()))
    }

    async fn read_again(&mut self) -> Result<(), ApplyError> {
        let now = self.session.get(self.address).await?;
        let uid = self.live.as_ref().map(|live| live.uid());

        self.live = now.filter(|now| Some(now.uid()) == uid);
        Ok(())
    }
}
