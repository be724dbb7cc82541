//! What must still hold of an object when a write reaches it.

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_merge::Path;
use serde_json::Value;

use crate::address::Address;
use crate::error::{Detail, failure};
use crate::live::Live;
use crate::object::Object;

/// No object ever has this resourceVersion. An apply that carries it creates
/// the object, or loses to whoever was faster.
pub(crate) const ONLY_IF_ABSENT: &str = "1";

/// How much of the live object a decision rests on, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precondition {
    /// Nothing.
    None,
    /// That it is this object, or still absent.
    Uid,
    /// Its content. Status writes make this fail often, so it is asked for
    /// only where it is needed.
    ResourceVersion,
}

/// Fails if the uid or resourceVersion that the caller put in `manifest` does
/// not hold for `live`. As on the server, a resourceVersion does not stop an
/// absent object from being created.
pub fn check_callers(manifest: &Value, live: Option<&Value>) -> Result<(), ApplyError> {
    let (uid, version) = (manifest.uid(), manifest.resource_version());
    let has_version = !matches!(version, "" | "0");

    let (field, problem) = match live {
        None if !uid.is_empty() => ("uid", "the object with this uid is gone"),
        Some(live) if !uid.is_empty() && live.uid() != uid => {
            ("uid", "the name now belongs to another object")
        }
        Some(live) if has_version && live.resource_version() != version => (
            "resourceVersion",
            "the object has changed; read it again, or leave resourceVersion out",
        ),
        _ => return Ok(()),
    };

    let message = format!("the precondition on {field} failed: {problem}");
    let path = Path::fields(["metadata", field]);
    Err(failure(ErrorKind::Stale, message).at([&path]))
}

/// The same for an apply to `address`, which creates an object, but never for a
/// subresource.
pub(crate) fn check_for_apply(
    address: &Address,
    manifest: &Value,
    live: Option<&Live>,
) -> Result<(), ApplyError> {
    check_callers(manifest, live.map(Live::object)).map_err(|mut error| {
        if live.is_none() && address.is_object() {
            error.message += "; leave the uid out to create it";
        }
        error
    })
}
