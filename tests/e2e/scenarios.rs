//! The scenarios that run on both the fake and a real API server.

mod applying;
mod bundles;
mod conflicts;
mod database;
mod delete;
mod diffs;
mod errors;
mod extract;
mod field_rules;
mod immutability;
mod migration;
mod normalising;
mod ordering;
mod ownership;
mod patch;
mod prune;
mod readiness;
mod reading;
mod recreate;
mod refusals;
mod secrets;
mod simulation;
mod skip_soundness;
mod skipping;
mod subresources;
