//! The verbs. Each reads, asks `applyd_decide`, writes and reports.

mod apply;
mod awaited;
mod cel;
mod context;
mod delete;
mod extract;
mod fence;
mod finalize;
mod finalizer;
mod held;
mod owner;
mod patch;
mod plan;
mod race;
mod readiness;
mod remove;
mod set;
mod turns;
mod wait;
mod watch;

pub use apply::apply;
pub use context::Context;
pub use delete::delete;
pub use extract::extract;
pub use finalize::finalize;
pub use patch::patch;
pub use plan::weigh_patch;
pub use turns::Turns;
pub use watch::watch;
