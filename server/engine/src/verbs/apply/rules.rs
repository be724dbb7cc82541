//! The reads that it takes to check the paths of a call's field rules.

use std::collections::HashMap;

use applyd_api::v1::ApplyError;
use applyd_decide::item::Item;
use applyd_decide::rule_paths::{self, KeptKey};

use crate::cluster::{Freshness, Session};

pub async fn check_paths(session: &Session, items: &[Item]) -> Result<(), ApplyError> {
    // A path that does not fit may be newer than the schema in our cache.
    if check_schemas(session, items, Freshness::Recent)
        .await
        .is_err()
    {
        check_schemas(session, items, session.this_call()).await?;
    }

    for key in KeptKey::in_no_manifest(items) {
        check_secrets(session, &key).await?;
    }
    Ok(())
}

async fn check_schemas(
    session: &Session,
    items: &[Item],
    freshness: Freshness,
) -> Result<(), ApplyError> {
    let mut schemas = HashMap::new();

    for (kind, known) in rule_paths::kinds_with_rules(items) {
        let schema = match known {
            Some(schema) => schema,
            None => session.schema(kind, freshness).await?,
        };
        schemas.insert(kind, schema);
    }
    rule_paths::check(items, &schemas)
}

async fn check_secrets(session: &Session, key: &KeptKey<'_>) -> Result<(), ApplyError> {
    let mut verdict = Ok(());

    for secret in key.secrets() {
        let Ok(address) = &secret.address else {
            continue;
        };
        match session.get(&address.object()).await? {
            Some(live) if key.is_in(&live) => return Ok(()),
            Some(_) => verdict = Err(key.missing_from(secret)),
            None => {}
        }
    }
    verdict
}
