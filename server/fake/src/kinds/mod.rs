//! What the real server does for particular built-in kinds: defaults, admission, validation and
//! the rules on what may change.

pub mod admission;
mod checks;
pub mod columns;
pub mod conversion;
pub mod defaults;
pub mod immutable;
mod immutable_pod;
pub mod lifecycle;
mod quantities;
pub mod service;
mod service_type;
mod well_known;

pub use checks::validate;
pub use well_known::*;
