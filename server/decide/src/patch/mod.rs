//! Patch: a change to part of one existing object.

mod edit;
mod operations;
mod rebase;
mod request;
mod target;

pub use edit::{Edit, Next};
pub use request::{Change, PatchOptions};
pub use target::Target;
