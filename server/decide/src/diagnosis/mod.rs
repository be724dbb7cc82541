//! From a refusal to an error that names the fields and says what to do.

mod explain;
mod immutable;
mod leftover;
mod transition;

pub use explain::{explain, explain_violations};
pub use immutable::needs_recreate;
pub use transition::{Existence, Validated};
