//! What applyd sends to the API server, and what it makes of the answers.
//!
//! Everything here is a pure function: no network, clock or randomness. The
//! engine reads, asks this crate, writes and reports. For one object, values
//! flow forward:
//!
//! | Value | Is | Made from |
//! |---|---|---|
//! | [`Intent`] | a manifest with its options | the request and the schema |
//! | [`Live`] | what a read found | the cluster |
//! | [`Draft`] | the body and its preconditions | `Intent` and `Live` |
//! | [`Remedy`] | what a refusal calls for | `Draft` and the refusal |
//!
//! Only this crate can build the requests in [`write`](mod@write), so nothing
//! is sent without the preconditions that its decision rests on.
//!
//! [`Intent`]: intent::Intent
//! [`Live`]: live::Live
//! [`Draft`]: draft::Draft
//! [`Remedy`]: remedy::Remedy

pub mod abridged;
pub mod address;
mod adoption;
mod annotations;
pub mod applyset;
mod backend;
pub mod blocker;
pub mod bookkeeping;
pub mod cause;
mod cause_path;
mod conditions;
pub mod conflict;
pub mod cutoff;
pub mod deletion;
mod diagnosis;
pub mod diff;
pub mod digest;
pub mod draft;
pub mod drift;
pub mod earlier;
pub mod error;
pub mod event;
pub mod evident;
pub mod extract;
pub mod features;
pub mod field_rules;
pub mod finalizer;
pub mod growth;
pub mod hook;
pub mod identity;
mod index;
pub mod intent;
pub mod item;
pub mod keep_live;
pub mod keep_mark;
pub mod lease;
pub mod leftover_search;
pub mod live;
pub mod managers;
pub mod migration;
mod normalise;
pub mod object;
mod operation;
pub mod order;
pub mod outcome;
pub mod owner;
pub mod owner_hold;
pub mod ownership;
pub mod patch;
pub mod plan;
pub mod precondition;
pub mod prune;
mod put_back;
pub mod readiness;
pub mod readiness_rules;
pub mod reads;
pub mod ready_condition;
pub mod record;
pub mod recreate;
pub mod refusal;
pub mod release;
pub mod remedy;
pub mod request;
pub mod restart;
mod retention;
pub mod rights;
pub mod rollout;
pub mod round;
pub mod rule_paths;
pub mod run;
pub mod scale;
pub mod set_note;
pub mod simulation;
pub mod stage;
pub mod take_over;
pub mod tenure;
pub mod watch;
pub mod write;
