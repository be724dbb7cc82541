//! Counting replies in the account of memory, before they are parsed.

use std::sync::Arc;

use applyd_decide::address::Address;
use applyd_decide::live::Live;
use applyd_manifest::weight_of_json;

use super::listing::Listing;
use super::reply::{Answer, parse};
use super::request::Request;
use super::session::Session;
use crate::account::{Hold, Purpose, Share, Shortage, Work};

/// An object of up to this weight is counted but never waited for. A call's
/// own records are that light, and all its objects may be waiting for those.
const LIGHT: usize = 32 << 10;

/// Outside any work, an object is held beside the reply to its deletion.
const READ_COPIES: usize = 2;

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

    /// An object of a list, counted as the reply to a GET would be.
    pub async fn get_listed(&self, listing: &Listing, name: &str) -> Answer<Option<Live>> {
        let Some(work) = &self.work else {
            return listing.get(name);
        };

        let (weight, hold) = (listing.weight(name), self.share.hold(Purpose::Read));
        if !self.try_cover(&hold, weight) {
            work.wait_to_cover(weight, self.deadline()).await?;
        }
        Ok(listing.parse(name)?.map(Live::from))
    }

    /// A reply that finds no room is dropped, and asked for again when there
    /// is some, so that those who wait hold nothing.
    pub(super) async fn fetch_live(&self, address: &Address) -> Answer<Option<Live>> {
        let request = Request::object("get", address, &[]);
        let hold = self.share.hold(Purpose::Read);

        loop {
            let answer = self.send(&request).await;
            let Some(response) = self.found(address.kind(), answer).await? else {
                return Ok(None);
            };
            let weight = weight_of_json(response.body());
            if self.try_cover(&hold, weight) {
                return Ok(Some(Live::holding(parse(response.body())?, hold)));
            }
            drop(response);

            match &self.work {
                Some(work) => work.wait_to_cover(weight, self.deadline()).await?,
                None => hold.wait_for(READ_COPIES * weight, self.deadline()).await?,
            }
        }
    }

    /// The reply to a write cannot be asked for again, so it is never refused.
    pub(super) fn count_written(&self, reply: &[u8]) {
        if let Some(work) = &self.work {
            work.cover(weight_of_json(reply));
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
