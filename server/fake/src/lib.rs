//! An in-memory Kubernetes 1.34 API server with true server-side apply.
//!
//! A [`Fake`] is a tower service, so `kube::Client::new(Fake::new(), "default")` is a client for an
//! empty cluster. [`Fake::serve`] opens the same cluster to kubectl and to other languages' clients.
//!
//! A request goes from `api` (HTTP) through `write` (the server's pipeline) to `store`. `catalog` knows
//! the kinds, `go` and `kinds` what is particular to the built-in ones, and `controllers` reacts to
//! each change before the reply is sent.

mod age;
mod api;
mod catalog;
mod causes;
mod clock;
mod cluster;
mod control;
mod controllers;
mod fake;
mod faults;
mod go;
mod history;
mod json;
mod key;
mod kinds;
mod limits;
mod lock;
mod names;
mod outcomes;
mod selector;
mod serve;
mod status;
mod stepped;
mod store;
mod stored;
mod write;

pub use api::Body;
pub use clock::set_thread_clock;
pub use control::{ControlError, ObjectKey};
pub use fake::Fake;
pub use faults::Fault;
pub use stepped::Transition;

/// The OpenAPI v3 document, without descriptions, of a built-in group-version such as `v1` or `apps/v1`.
pub fn builtin_openapi(api_version: &str) -> Option<Vec<u8>> {
    catalog::snapshot::Package::find(api_version).map(catalog::snapshot::Package::openapi)
}
