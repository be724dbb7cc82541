//! The options that Apply and Delete share.

use std::time::Duration;

use applyd_api::v1::ApplyError;

use crate::error::invalid;
use crate::identity::check_namespace;

/// The namespace for objects that name none: the first that is given.
pub fn namespace(requested: &str, owners: &str, credentials: &str) -> Result<String, ApplyError> {
    check_namespace(requested)?;
    check_namespace(owners)?;

    let mut candidates = [requested, owners, credentials].into_iter();
    let namespace = candidates.find(|namespace| !namespace.is_empty());
    Ok(namespace.unwrap_or("default").to_owned())
}

/// How long to wait, if at all. A dry run leaves nothing to wait for.
pub fn wait(
    requested: Option<prost_types::Duration>,
    dry_run: bool,
) -> Result<Option<Duration>, ApplyError> {
    let limit = Duration::try_from(requested.unwrap_or_default())
        .map_err(|_| invalid("wait may not be negative"))?;

    if dry_run || limit.is_zero() {
        return Ok(None);
    }
    Ok(Some(limit))
}
