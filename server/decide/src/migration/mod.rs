//! Making fields ours ahead of an apply, so that the apply can remove them.
//!
//! This serves `migrate_from`, `stringData` that was applied without applyd,
//! and a default that blocks a change. It is a write of its own, so it is
//! previewed first, and undone if the apply then fails.

mod fields;
mod patches;

pub use fields::Migration;
pub(crate) use fields::{Blocker, UNTRACKED};
pub use patches::{Undo, claim, empty, hand_back};
