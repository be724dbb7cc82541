//! A StatefulSet with `grow_claims`: first its claims, and then itself.

use applyd_api::v1::{ApplyError, ResultAction};
use applyd_decide::error::Detail;
use applyd_decide::growth::{Growth, Template, has_new_pods};
use applyd_decide::intent::Pass;
use applyd_decide::item::Item;
use applyd_decide::live::Live;
use applyd_decide::round::Round;
use applyd_decide::write;

use super::object;
use super::reads::Reads;
use crate::events::Report;
use crate::verbs::context::Context;
use crate::verbs::race::{GuardedWrite, retry_lost_races};

pub async fn apply(
    context: &Context,
    pass: &Pass,
    item: &Item,
    reads: &Reads<'_>,
) -> Result<Report, ApplyError> {
    let address = item.address.as_ref().map_err(Clone::clone)?;
    let before = reads.live(address).await?;

    let mut claims = Claims {
        context,
        pass,
        item,
        live: before.clone(),
        is_applied: false,
        warnings: Vec::new(),
        has_grown: false,
    };
    if let Err(refused) = retry_lost_races(&mut claims).await? {
        return Ok(*refused);
    }

    let mut report = object::apply_to(context, pass, item.clone(), before.as_ref()).await;
    if report.result.is_ok()
        && report.action() != ResultAction::Unchanged
        && let Some(now) = &report.live
        && has_new_pods(before.as_deref(), now)
    {
        claims.live = Some(now.clone());
        claims.is_applied = true;
        if let Err(refused) = retry_lost_races(&mut claims).await? {
            return Ok(*refused);
        }
    }

    report.warnings.extend(claims.warnings);
    if let (Ok((action @ ResultAction::Unchanged, _)), true) =
        (&mut report.result, claims.has_grown)
    {
        *action = ResultAction::Configured;
    }
    Ok(report)
}

struct Claims<'a> {
    context: &'a Context,
    pass: &'a Pass,
    item: &'a Item,
    /// The StatefulSet, whose pods say which claims there are.
    live: Option<Live>,
    is_applied: bool,
    warnings: Vec<String>,
    has_grown: bool,
}

impl GuardedWrite for Claims<'_> {
    /// The error is the report of a StatefulSet that would be refused.
    type Output = Result<(), Box<Report>>;

    async fn attempt(&mut self, _: Round) -> Result<Option<Self::Output>, ApplyError> {
        let patches = self.read().await?;
        if patches.is_empty() {
            return Ok(Some(Ok(())));
        }

        // No claim ever shrinks again, so all of it has to pass first.
        if !self.is_applied {
            let dry_run = Pass {
                dry_run: true,
                ..self.pass.clone()
            };
            let (item, live) = (self.item.clone(), self.live.as_ref());

            let trial = object::apply_to(self.context, &dry_run, item, live).await;
            if trial.result.is_err() {
                return Ok(Some(Err(Box::new(trial))));
            }
        }

        let trials = patches.iter().map(write::Patch::as_dry_run);
        let writes = patches.iter().filter(|_| !self.pass.dry_run).cloned();
        for patch in trials.chain(writes).collect::<Vec<_>>() {
            if !self.send(&patch).await? {
                return Ok(None);
            }
        }

        self.has_grown = true;
        Ok(Some(Ok(())))
    }
}

impl Claims<'_> {
    /// The patches for the claims that are too small.
    async fn read(&mut self) -> Result<Vec<write::Patch>, ApplyError> {
        let mut patches = Vec::new();
        self.warnings.clear();
        let Some(live) = &self.live else {
            return Ok(patches);
        };

        for template in Template::all(self.item).collect::<Vec<_>>() {
            for address in template.claims(live) {
                let claim = self.context.session.get(&address).await;
                let claim = claim.map_err(|it| it.to_error().about(address.to_name()))?;

                // The controller makes them in order.
                let Some(claim) = claim else { break };
                match template.growth(&address, &claim, &self.pass.call.manager) {
                    Growth::None => {}
                    Growth::Pending(warning) => self.warnings.push(warning),
                    Growth::Due(patch, warning) => {
                        patches.push(patch);
                        self.warnings.push(warning);
                    }
                }
            }
        }
        Ok(patches)
    }

    /// Says whether the claim was still as it was read.
    async fn send(&self, patch: &write::Patch) -> Result<bool, ApplyError> {
        let (context, claim) = (self.context, patch.address.to_name());
        let session = match &context.fence {
            Some(fence) if !patch.dry_run => fence.hold(&context.session).await?,
            _ => context.session.clone(),
        };

        match session.patch_for_metadata(patch).await {
            Ok(_) if patch.dry_run => {}
            Ok(_) => tracing::info!(object = %claim, manager = patch.manager, "grew a claim"),
            Err(refusal) if refusal.is_stale() || refusal.is_absent() => return Ok(false),
            Err(refusal) => return Err(refusal.to_error().about(claim)),
        }
        Ok(true)
    }
}
