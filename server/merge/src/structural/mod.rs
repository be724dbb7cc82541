//! What the API server does with a custom resource's structural schema: pruning, defaults and validation.

mod coerce;
mod expression;
mod formats;
mod invalid;
mod limits;
mod rules;
mod validate;

pub use self::invalid::Invalid;
pub(crate) use self::rules::Rule;
