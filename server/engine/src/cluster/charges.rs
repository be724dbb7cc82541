//! Counting replies in the account of memory, before they are parsed.

use std::sync::Arc;

use applyd_decide::address::Address;
use applyd_decide::identity::Kind;
use applyd_decide::live::Live;
use applyd_manifest::weight_of_json;

use super::header::{is_version, parse_object};
use super::reply::{Answer, parse};
use super::request::Request;
use super::session::Session;
use crate::account::{Hold, Purpose, Share, Shortage, Work};

/// An object of up to this weight is counted but never waited for. A call's
/// own records are that light, and all its objects may be waiting for those.
const LIGHT: usize = 32 << 10;

/// Outside any work, an object is held beside the reply to its deletion.
const READ_COPIES: usize = 2;

/// What a read finds.
pub enum Sight {
    /// The version that the reader already knows.
    Known,
    /// Another, or no object.
    Other(Option<Live>),
}

impl Sight {
    /// For a reader that knows no version.
    pub fn into_live(self) -> Option<Live> {
        match self {
            Self::Known => None,
            Self::Other(live) => live,
        }
    }
}

impl Session {
    /// The call's part of the account.
    pub fn share(&self) -> &Arc<Share> {
        &self.share
    }

    /// A session for work on one object, once there is room for that.
    pub async fn for_work(&self, manifest_weight: usize) -> Result<Self, Shortage> {
        let work = Work::start(&self.share, manifest_weight, self.deadline()).await?;

        let mut session = self.clone();
        session.work = Some(Arc::new(work));
        Ok(session)
    }

    /// An object that is at hand as text, counted as the reply to a GET would be.
    pub async fn parse_counted(&self, kind: &Kind, text: &[u8]) -> Answer<Live> {
        let (weight, hold) = (weight_of_json(text), self.share.hold(Purpose::Read));

        if !self.try_cover(&hold, weight) {
            self.wait_to_cover(&hold, weight).await?;
        }
        Ok(Live::holding(parse_object(kind, text)?, hold))
    }

    /// Reads an object, and parses it unless it has the `known` uid and resourceVersion.
    ///
    /// A reply that finds no room is dropped, and asked for again when there
    /// is some, so that those who wait hold nothing.
    pub async fn get_unless(
        &self,
        address: &Address,
        known: Option<(&str, &str)>,
    ) -> Answer<Sight> {
        let request = Request::object("get", address, &[]);
        let hold = self.share.hold(Purpose::Read);

        loop {
            let answer = self.send(&request).await;
            let Some(response) = self.found(address.kind(), answer).await? else {
                return Ok(Sight::Other(None));
            };
            if is_version(response.body(), known)? {
                return Ok(Sight::Known);
            }

            let weight = weight_of_json(response.body());
            if self.try_cover(&hold, weight) {
                let live = Live::holding(parse(response.body())?, hold);
                return Ok(Sight::Other(Some(live)));
            }
            drop(response);
            self.wait_to_cover(&hold, weight).await?;
        }
    }

    /// The reply to a write cannot be asked for again, so it is never refused.
    pub(super) fn count_written(&self, reply: &[u8]) {
        if let Some(work) = &self.work {
            work.cover(weight_of_json(reply));
        }
    }

    async fn wait_to_cover(&self, hold: &Hold, weight: usize) -> Result<(), Shortage> {
        match &self.work {
            Some(work) => work.wait_to_cover(weight, self.deadline()).await,
            None => hold.wait_for(READ_COPIES * weight, self.deadline()).await,
        }
    }

    fn try_cover(&self, hold: &Hold, weight: usize) -> bool {
        match &self.work {
            Some(work) if weight > LIGHT => return work.try_cover(weight).is_ok(),
            None if weight > LIGHT => return hold.try_set(READ_COPIES * weight).is_ok(),
            Some(work) => work.cover(weight),
            None => hold.set(READ_COPIES * weight),
        }
        true
    }
}
