//! Creates, replaces, patches and deletes. A write is first *proposed*, which yields the wanted
//! object with its new managedFields, and then *committed*, which may still refuse it.

mod admit;
mod commit;
pub mod delete;
mod edit;
pub mod json_patch;
mod ownership;
mod propose;
mod request;
mod run;
pub mod scale;
mod strategic;

pub use request::{Change, Options, UnknownFields, Write, is_dry_run};
