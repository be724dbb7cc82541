//! The memory for work on one object.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tokio::time::Instant;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::hold::Hold;
use super::share::{Purpose, Share};
use super::shortage::Shortage;

/// The normalised manifest, and the bodies that are made of it.
const MANIFEST_COPIES: usize = 3;
/// The live object, the reply, their parsed managedFields, and the diff.
const LIVE_COPIES: usize = 5;

pub struct Work {
    /// Dropped before the hold, which wakes those who wait for either.
    _started: TaskTrackerToken,
    hold: Hold,
    manifest: usize,
    /// The weight of the largest reply so far.
    live: AtomicUsize,
}

impl Work {
    /// What work on a manifest of this weight starts with.
    pub fn least(manifest: usize) -> usize {
        need(manifest, 0)
    }

    pub async fn start(
        share: &Arc<Share>,
        manifest: usize,
        deadline: Instant,
    ) -> Result<Self, Shortage> {
        let hold = share.hold(Purpose::Work);
        hold.wait_for(Self::least(manifest), deadline).await?;

        Ok(Self {
            _started: share.started.token(),
            hold,
            manifest,
            live: AtomicUsize::new(0),
        })
    }

    /// Covers a reply of this weight, whether or not there is room.
    pub fn cover(&self, live: usize) {
        self.hold.set(self.need_with(live));
        self.live.fetch_max(live, Relaxed);
    }

    /// The same if there is room now.
    pub fn try_cover(&self, live: usize) -> Result<(), Shortage> {
        self.hold.try_set(self.need_with(live))?;
        self.live.fetch_max(live, Relaxed);
        Ok(())
    }

    /// The same once there is room.
    pub async fn wait_to_cover(&self, live: usize, deadline: Instant) -> Result<(), Shortage> {
        let _paused = self.hold.share().paused.token();
        let before = self.hold.bytes();

        // The copies that are not made yet are left to the others meanwhile.
        // Or a call's objects could fill the account, and all wait for more.
        self.hold.set(self.manifest + self.live.load(Relaxed));

        let waited = self.hold.wait_for(self.need_with(live), deadline).await;
        match waited {
            Ok(()) => self.cover(live),
            Err(_) => self.hold.set(before),
        }
        waited
    }

    fn need_with(&self, live: usize) -> usize {
        need(self.manifest, live.max(self.live.load(Relaxed)))
    }
}

fn need(manifest: usize, live: usize) -> usize {
    MANIFEST_COPIES * manifest + LIVE_COPIES * live.max(manifest)
}
