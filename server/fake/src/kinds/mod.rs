//! What the real server does for particular built-in kinds: defaults, admission, validation and
//! the rules on what may change.

mod checks;
pub mod columns;
pub mod conversion;
pub mod defaults;
pub mod events;
pub mod gates;
pub mod immutable;
mod immutable_pod;
pub mod left_out;
pub mod lifecycle;
pub mod plugins;
mod quantities;
pub mod service;
mod service_type;
mod syntax;
mod well_known;

pub use checks::validate;
pub use well_known::*;
