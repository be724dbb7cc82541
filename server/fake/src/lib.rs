//! An in-memory Kubernetes 1.34 API server with true server-side apply.
//!
//! A [`Fake`] is a tower service, so `kube::Client::new(Fake::new(), "default")` is a client for an
//! empty cluster. [`Fake::serve`] opens the same cluster to kubectl and to other languages' clients.
//!
//! A request goes from `api` (HTTP) past `access` (RBAC) through `write` (the server's pipeline, with
//! `admission`) to `store`. `catalog` knows the kinds, `go` and `kinds` what is particular to the
//! built-in ones, and `controllers` reacts to each change before the reply is sent.

mod access;
mod actions;
mod activity;
mod admission;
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
mod phrases;
mod port;
mod saved;
mod selector;
mod serve;
mod session;
mod status;
mod stepped;
mod store;
mod stored;
mod warnings;
mod webhook;
mod write;

pub use access::{Right, smallest_roles};
pub use activity::{WriteRecord, Writes};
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
