//! What the API server does with a custom resource's structural schema: pruning, defaults and validation.

mod coerce;
mod flaws;
mod formats;
mod invalid;
mod limits;
mod pattern;
mod rules;
mod validate;

pub use self::invalid::Invalid;
pub(crate) use self::{pattern::Pattern, rules::Rule};
