//! Checking an old proof against the API server, outside any call.
//!
//! Nothing in an object shows a new webhook or policy, or a lost right.

use std::sync::Arc;
use std::time::Duration;

use applyd_api::v1::ResultAction;
use applyd_decide::intent::Pass;
use applyd_decide::managers::applier;

use crate::verbs::apply::apply_alone;
use crate::verbs::context::Context;
use crate::watch::Audit;

const LIMIT: Duration = Duration::from_secs(10);

/// False if the apply is no longer a no-op. If it still is, its proof is renewed.
pub async fn audit(context: &Context, audit: &Audit) -> bool {
    let Ok(context) = context.anew(LIMIT).for_work(audit.weight).await else {
        return true;
    };
    let Ok(address) = &audit.item.address else {
        return true;
    };

    // A call that has come since has ended or renewed the proof.
    let manager = applier(&audit.call.manager, address.subresource);
    if !context
        .memory
        .proof(address, &manager)
        .is_some_and(|it| it.is_expired())
    {
        return true;
    }

    let pass = Pass {
        call: Arc::clone(&audit.call),
        earlier: Arc::default(),
        dry_run: true,
    };
    let holds = match apply_alone(&context, &pass, &audit.item).await.result {
        Ok((action, _)) => action == ResultAction::Unchanged,
        Err(error) => error.retryable,
    };
    if !holds {
        context.memory.invalidate(address);
    }
    holds
}
