//! The verbs. Each reads, asks `applyd_decide`, writes and reports.

mod apply;
mod context;
mod delete;
mod extract;
mod patch;
mod plan;
mod race;
mod readiness;
mod remove;
mod wait;

pub use apply::apply;
pub use context::Context;
pub use delete::delete;
pub use extract::extract;
pub use patch::patch;
pub use plan::weigh_patch;
