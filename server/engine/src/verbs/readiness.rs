//! Judging an object's readiness, with the one read and the CEL that this can take.

use applyd_api::v1::{ApplyError, Readiness, ReadinessRule};
use applyd_decide::identity::Kind;
use applyd_decide::intent::Intent;
use applyd_decide::item::Item;
use applyd_decide::readiness::{self, Answer, Answers, Criteria, Expression};
use applyd_decide::readiness_rules;
use applyd_validation::{Stop, Truth, predicate_flaw, test_predicate};
use serde_json::Value;

use super::cel;
use super::context::Context;
use crate::cluster::{Freshness, Session};

/// Gives each item its criteria, and refuses a flawed expression.
pub async fn prepare(
    context: &Context,
    rules: &[ReadinessRule],
    items: &mut [Item],
) -> Result<(), ApplyError> {
    for given in readiness_rules::assign(rules, items)? {
        let expression = given.expression.clone();

        if let Some(flaw) = cel::run(context, move |_| predicate_flaw(expression.source())).await? {
            return Err(given.refusal(&flaw));
        }
    }
    Ok(())
}

/// The readiness of the object of `intent`, which is `live`.
pub async fn readiness_of(
    context: &Context,
    intent: &Intent,
    live: &Value,
) -> Result<Readiness, ApplyError> {
    let criteria = &intent.item().criteria;
    assess(context, intent.kind(), live, criteria, Freshness::Recent).await
}

/// `freshness` is that of a pending claim's StorageClass.
pub async fn assess(
    context: &Context,
    kind: &Kind,
    object: &Value,
    criteria: &Criteria,
    freshness: Freshness,
) -> Result<Readiness, ApplyError> {
    let built_in = by_built_in_rules(&context.session, kind, object, freshness).await;

    let mut answers = Answers::default();
    if criteria.has_expressions() {
        let (criteria, subject) = (criteria.clone(), Criteria::subject(kind, object));
        let ask = move |stop: &Stop| Answers {
            ready: answer(criteria.ready_when.as_ref(), &subject, stop),
            failed: answer(criteria.failed_when.as_ref(), &subject, stop),
        };
        answers = cel::run(context, ask).await?;
    }

    Ok(criteria.judge(object, built_in, answers, context.session.now()))
}

async fn by_built_in_rules(
    session: &Session,
    kind: &Kind,
    object: &Value,
    freshness: Freshness,
) -> Readiness {
    let now = session.now();
    let verdict = readiness::of(kind, object, now);

    if let Some(class) = readiness::class_to_ask(kind, object, &verdict)
        && let Ok(delays_binding) = session.delays_binding(class, freshness).await
        && let Some(ready) = readiness::awaits_consumer(object, delays_binding, now)
    {
        return ready;
    }
    verdict
}

fn answer(expression: Option<&Expression>, subject: &Value, stop: &Stop) -> Answer {
    match expression.map(|it| test_predicate(it.source(), subject, stop)) {
        Some(Truth::Is(true)) => Answer::Yes,
        Some(Truth::Is(false) | Truth::Missing) | None => Answer::NotYet,
        Some(Truth::Unknown) => Answer::Unclear,
    }
}
