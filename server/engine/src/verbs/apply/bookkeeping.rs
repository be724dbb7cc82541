//! Writing one of applyd's own records, as an object of the call.

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_decide::error::Detail;
use applyd_decide::intent::Pass;
use applyd_decide::item::Item;
use applyd_decide::live::Live;

use super::object;
use crate::verbs::context::Context;

/// Returns the record as it then is. None if it was no longer `stored`.
pub async fn store(
    context: &Context,
    pass: &Pass,
    record: Item,
    stored: Option<&Live>,
) -> Result<Option<Live>, ApplyError> {
    let report = object::apply_to(context, pass, record, stored).await;

    match report.result {
        Ok(_) => {
            tracing::info!(object = %report.name, manager = pass.call.manager, "noted what has run");
            Ok(report.live)
        }
        Err(error) if error.kind() == ErrorKind::Stale && !error.paths.is_empty() => Ok(None),
        Err(error) => Err(error.about(format!("its record {}", report.name))),
    }
}
