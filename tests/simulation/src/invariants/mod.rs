//! The seven things that always hold, and what the options for a roll-out promise:
//! one to a file, with its exceptions.

pub mod convergence;
mod crossing;
mod data;
pub mod drift;
pub mod events;
mod finalizer;
mod growth;
pub mod inventory;
mod kept;
mod leaks;
mod order;
mod readiness;
mod restarts;
mod runs;

use std::fmt;

use crate::model::{Change, Model};
use crate::scenario::Scenario;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Invariant {
    DataStays,
    KeptValueStays,
    CallsDoNotCross,
    NothingIsOrphaned,
    EventsAreTrue,
    ItConverges,
    DriftTriggers,
    OrderIsKept,
    JobsRunOnce,
    GrowthLosesNothing,
    RestartsFollowContent,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    pub invariant: Invariant,
    /// What happened, in the same words for every seed.
    pub rule: &'static str,
    subject: String,
}

pub type Verdict = Result<(), Violation>;

impl Invariant {
    fn broken(self, rule: &'static str, subject: impl fmt::Display) -> Verdict {
        Err(Violation {
            invariant: self,
            rule,
            subject: subject.to_string(),
        })
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?}: {}: {}", self.invariant, self.rule, self.subject)
    }
}

pub fn panicked() -> Verdict {
    Invariant::ItConverges.broken("something panicked", "see above")
}

/// What the checks remember between changes.
#[derive(Default)]
pub struct Invariants {
    kept: kept::KeptValues,
    marks: restarts::Marks,
}

impl Invariants {
    /// Judges a change before it enters the model's history.
    pub fn before(&mut self, change: &Change, model: &Model, scenario: &Scenario) -> Verdict {
        order::check(change, model)?;
        runs::check(change, model)?;
        growth::check(change, model)?;
        self.marks.check(change, model)?;

        data::check(change, model)?;
        self.kept.check(change, model)?;
        finalizer::check(change, model, scenario)?;
        crossing::check(change, model, scenario)?;
        events::written_once(change)
    }

    /// Judges the state in which a roll-out has ended.
    pub fn at_rest(&self, model: &Model) -> Verdict {
        growth::is_finished(model)?;
        self.marks.is_current(model)
    }
}

/// Judges the state that a change has left.
pub fn after(model: &Model) -> Verdict {
    inventory::check(model)
}
