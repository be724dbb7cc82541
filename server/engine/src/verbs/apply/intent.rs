//! Normalising a manifest by the schema that fits it.

use std::sync::Arc;

use applyd_api::v1::ApplyError;
use applyd_decide::intent::{Intent, Pass};
use applyd_decide::item::Item;

use crate::cluster::{Freshness, Session};

pub async fn of(session: &Session, pass: &Pass, item: &Arc<Item>) -> Result<Intent, ApplyError> {
    let kind = item.address.as_ref().map_err(Clone::clone)?.kind();
    if let Some(schema) = pass.earlier.redefined(kind) {
        return Intent::new(pass, item, schema.clone());
    }

    let cached = session.schema(kind, Freshness::Recent).await?;
    if let Ok(intent) = Intent::new(pass, item, cached)
        && intent.fits_schema()
    {
        return Ok(intent);
    }

    // What does not fit may be newer than the schema in our cache.
    let fresh = session.schema(kind, session.this_call()).await?;
    Intent::new(pass, item, fresh)
}
