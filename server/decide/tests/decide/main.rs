//! The rules of the manual, a row for each: what the cluster has and what the
//! call says, then what is sent and what comes of it.

mod conflicts;
mod fixture;
mod immutability;
mod imports;
mod keep_live;
mod migration;
mod normalising;
mod order;
mod ownership;
mod prune;
mod readiness;
mod rule_paths;
mod scale;
mod status;
