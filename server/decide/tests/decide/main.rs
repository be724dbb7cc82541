//! The rules of the manual, a row for each: what the cluster has and what the
//! call says, then what is sent and what comes of it.

mod adoption;
mod cleaning_up;
mod conflicts;
mod features;
mod fixture;
mod immutability;
mod imports;
mod keep_live;
mod migration;
mod normalising;
mod order;
mod ownership;
mod prune;
mod put_back;
mod readiness;
mod record;
mod refusals;
mod retention;
mod rule_paths;
mod scale;
mod status;
mod tenure;
