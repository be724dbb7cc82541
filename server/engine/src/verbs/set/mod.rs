//! A set in the cluster, for Apply and Finalize alike. `opening` opens and
//! lists it, `members` is the result, and `sweep` deletes what is due.
//! `leftovers` adds what a former operator has left.

mod fence_off;
mod leftovers;
mod members;
mod opening;
mod sweep;

pub use members::Members;
pub use opening::Opening;
pub use sweep::Sweep;
