//! An Apply's dealings with the Watch that covers it, apart from its objects.

use std::sync::Arc;
use std::time::Duration;

use applyd_decide::address::{Address, Collection, Resource};
use applyd_decide::bookkeeping;
use applyd_decide::identity::Subresource;
use applyd_decide::item::Item;
use applyd_decide::reads::Read;
use applyd_decide::request::ApplyOptions;
use applyd_decide::watch::Role;
use tokio::time::Instant;

use crate::cluster::Session;
use crate::verbs::context::Context;
use crate::watch::Visit;

/// A call waits this long for the first list of a kind, and then reads for itself.
const PATIENCE: Duration = Duration::from_secs(10);

/// A call that a Watch covers.
pub struct Watched {
    pub visit: Arc<Visit>,
    reads: Vec<(Address, Read)>,
    /// For the reads that cannot be followed.
    pub warnings: Vec<String>,
}

impl Watched {
    /// `owner` is the resource of the call's owner, if that is served.
    pub async fn find(
        context: &Context,
        call: &ApplyOptions,
        items: &[Arc<Item>],
        owner: Option<Arc<Resource>>,
    ) -> Option<Self> {
        if call.dry_run || !context.watches.is_open(&call.manager) {
            return None;
        }
        for previous in call.previous_sets() {
            context.watches.retire(previous);
        }
        let (reads, warnings) = locate(&context.session, &call.reads).await;

        let mut others = Vec::from_iter(reads.iter().map(|(it, _)| (it.clone(), Role::Read)));
        if let Some(set) = call.set() {
            let records = bookkeeping::members(call, items).into_iter();
            others.extend(records.map(|it| (it, Role::Child)));
            others.push((set.parent().clone(), Role::Parent));

            if let (Some(owner), Some(resource)) = (set.owner(), owner) {
                let address =
                    Collection::new(resource, owner.namespace()).address(&owner.name.name);
                others.push((address, Role::Owner(None)));
            }
        }

        let now = Instant::now();
        let time_left = context.session.deadline().saturating_duration_since(now);
        let until = now + PATIENCE.min(time_left / 2);
        let visit = context.watches.visit(call, items, &others, until).await?;

        if !warnings.is_empty() {
            visit.note_gap();
        }
        if !context.memory.is_on() {
            visit.stop_answering();
        }
        Some(Self {
            visit: Arc::new(visit),
            reads,
            warnings,
        })
    }

    /// To be called once the call has its set's turn.
    pub async fn begin(&self, session: &Session) {
        let visit = &self.visit;
        visit.take_turn();

        for (address, read) in &self.reads {
            if !visit.lacks_read(address, read) {
                visit.note_read(address, read, None);
                continue;
            }

            match session.get(address).await {
                Ok(live) => visit.note_read(address, read, Some(live.as_ref())),
                Err(_) => visit.note_gap(),
            }
        }
    }
}

/// A kind that is not served fails no call: its CRD may be optional.
async fn locate(session: &Session, reads: &[Read]) -> (Vec<(Address, Read)>, Vec<String>) {
    let (mut located, mut warnings) = (Vec::new(), Vec::new());

    for read in reads {
        match session.locate(&read.name, Subresource::None).await {
            Ok(address) => located.push((address, read.clone())),
            Err(error) if warnings.is_empty() => {
                warnings.push(format!("{} is not watched: {error}", read.name));
            }
            Err(_) => {}
        }
    }
    (located, warnings)
}
