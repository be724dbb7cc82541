//! Applying to the scale subresource. Its draft is made from the Scale, and
//! then takes the same way as any other.

use std::sync::Arc;

use applyd_api::v1::{ApplyError, Basis, Resolution, ResultAction};
use applyd_decide::draft::Draft;
use applyd_decide::intent::Intent;
use applyd_decide::round::Round;
use applyd_decide::scale;

use super::attempt::{Prospect, carry_out};
use super::sender::Sender;
use crate::events::Report;
use crate::verbs::context::Context;
use crate::verbs::race::{GuardedWrite, retry_lost_races};
use crate::verbs::readiness::readiness_of;

/// `report.live` is the scaled object, before and after.
pub async fn apply(
    context: &Context,
    intent: &Arc<Intent>,
    report: &mut Report,
) -> Result<(), ApplyError> {
    let mut write = ScaleWrite {
        context,
        intent,
        report,
    };
    retry_lost_races(&mut write).await?;

    if let Some(live) = &report.live {
        let readiness = readiness_of(context, intent, live);
        report.readiness = Some(readiness.await?);
    }
    Ok(())
}

struct ScaleWrite<'a> {
    context: &'a Context,
    intent: &'a Arc<Intent>,
    report: &'a mut Report,
}

impl GuardedWrite for ScaleWrite<'_> {
    type Output = ();

    async fn attempt(&mut self, round: Round) -> Result<Option<()>, ApplyError> {
        let (intent, report) = (self.intent, &mut *self.report);
        scale::check(intent, report.live.as_ref())?;

        let Some(before) = self.context.session.get(intent.address()).await? else {
            scale::check_absent(intent)?;
            report.result = Ok((ResultAction::Configured, Basis::Simulated));
            return Ok(Some(()));
        };
        let Some(mut draft) = Draft::of_scale(intent, &before, self.context.session.now()) else {
            return Ok(Some(()));
        };

        let mut sender = Sender::new(self.context, round);
        let Some(ended) = carry_out(&mut sender, &mut draft, Prospect::Unknown)
            .await
            .transpose()
        else {
            return Ok(None);
        };
        sender.add_to(report);
        let after = ended?.live;
        if report
            .conflicts
            .iter()
            .any(|it| it.resolution == Resolution::Yielded)
        {
            return Ok(Some(()));
        }

        let (action, diff) = scale::compare(intent, report.live.as_ref(), &before, &after);
        report.result = Ok((action, Basis::Server));
        report.diff = Some(diff);
        if !intent.is_dry_run() {
            self.read_again().await?;
        }
        Ok(Some(()))
    }

    async fn read_again(&mut self) -> Result<(), ApplyError> {
        let object = self.intent.address().object();
        self.report.live = self.context.session.get(&object).await?;
        Ok(())
    }
}
