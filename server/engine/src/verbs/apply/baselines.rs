//! Noting what the pods of a workload run with, before it is taken over.

use std::collections::HashMap;

use applyd_api::v1::ApplyError;
use applyd_decide::address::Address;
use applyd_decide::error::Detail;
use applyd_decide::item::Item;
use applyd_decide::restart;
use applyd_decide::round::Round;

use super::ongoing::Call;
use crate::verbs::context::Context;
use crate::verbs::race::{GuardedWrite, retry_lost_races};

/// To be called before any source is applied. A dry run stores no baseline, and
/// gets them by the positions of their workloads.
pub async fn note(call: Call<'_>, context: &Context) -> Result<HashMap<usize, String>, ApplyError> {
    let mut unstored = HashMap::new();

    for item in call.items.iter().filter(|it| !it.restart_on.is_empty()) {
        let Ok(address) = &item.address else { continue };
        let mut write = Baseline {
            call,
            context,
            item,
            address,
        };

        let baseline = retry_lost_races(&mut write).await;
        let baseline = baseline.map_err(|error| error.about(&item.name))?;
        unstored.extend(baseline.map(|it| (item.position, it)));
    }
    Ok(unstored)
}

struct Baseline<'a> {
    call: Call<'a>,
    context: &'a Context,
    item: &'a Item,
    address: &'a Address,
}

impl GuardedWrite for Baseline<'_> {
    /// The baseline of a dry run.
    type Output = Option<String>;

    async fn attempt(&mut self, _: Round) -> Result<Option<Self::Output>, ApplyError> {
        let Context { session, fence, .. } = self.context;

        let live = session.get(self.address).await?;
        let needs_one = |it: &_| restart::needs_baseline(self.call.options, self.item, it);
        let Some(live) = live.filter(needs_one) else {
            return Ok(Some(None));
        };
        let Some(baseline) = self.of_stored_sources().await? else {
            return Ok(Some(None));
        };
        if self.call.options.dry_run {
            return Ok(Some(Some(baseline)));
        }

        let session = match fence {
            Some(fence) => fence.hold(session).await?,
            None => session.clone(),
        };
        let patch = restart::noting_baseline(self.address, &live, &baseline);
        match session.patch(&patch).await {
            Ok(_) => Ok(Some(None)),
            Err(refusal) if refusal.is_stale() || refusal.is_absent() => Ok(None),
            Err(refusal) => Err(refusal.to_unquoted_error()),
        }
    }
}

impl Baseline<'_> {
    /// None if a source is yet to be created, so that the pods cannot have it.
    async fn of_stored_sources(&self) -> Result<Option<String>, ApplyError> {
        let mut fingerprints = Vec::new();

        for source in self.item.restart_on.iter().map(|&it| &self.call.items[it]) {
            let address = source.address.as_ref().map_err(Clone::clone)?;
            match self.context.session.get(address).await? {
                Some(live) => fingerprints.push(restart::fingerprint(source, &live)),
                None => return Ok(None),
            }
        }

        let fingerprints = fingerprints.iter().map(String::as_str).collect();
        Ok(Some(restart::mark_for(fingerprints)))
    }
}
