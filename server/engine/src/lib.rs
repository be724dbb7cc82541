//! The verbs of applyd, over a Kubernetes client.
//!
//! The engine serves nothing, and cannot tell a real cluster from the fake. It
//! does the I/O for the decisions of `applyd_decide`:
//!
//! - `verbs` reads, asks for a decision, writes and reports;
//! - `cluster` makes the requests;
//! - `memory` holds the proven no-ops;
//! - `watch` holds the objects that an open Watch follows;
//! - `events` is the one exit, where secrets are masked;
//! - `account` counts the memory that calls hold.
//!
//! `verbs` uses all the others. Of those, `watch` uses `cluster`; that and `events`
//! use `account`.

mod account;
mod cluster;
mod engine;
mod events;
mod memory;
mod verbs;
mod watch;

pub use account::Unsent;
pub use applyd_decide::features::FEATURES;
pub use cluster::NoCredentials;
pub use engine::{Engine, Settings};
pub use events::Queued;
