//! The verbs of applyd, over a Kubernetes client.
//!
//! The engine serves nothing, and cannot tell a real cluster from the fake. It
//! does the I/O for the decisions of `applyd_decide`:
//!
//! - `verbs` reads, asks for a decision, writes and reports;
//! - `cluster` makes the requests;
//! - `memory` holds the proven no-ops;
//! - `events` is the one exit, where secrets are masked.
//!
//! `verbs` uses the other three, which do not use each other.

mod cluster;
mod engine;
mod events;
mod memory;
mod verbs;

pub use applyd_decide::features::FEATURES;
pub use engine::{Engine, Settings};
