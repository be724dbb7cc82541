//! What the API server holds against a custom resource and against its schema.
//! The causes have the fields and reasons of Kubernetes 1.34, and our own words.
//!
//! [`validate`] checks an object, and [`flaws`] checks the schema itself. Both
//! are pure. A pattern or CEL rule is compiled at its first use, and then kept
//! with the schema.

mod flaws;
mod formats;
mod invalid;
mod limits;
mod pattern;
mod phrases;
mod place;
mod rules;
mod stop;
mod validate;
mod values;

pub use crate::{
    flaws::flaws,
    invalid::Invalid,
    phrases::{FORBIDDEN, INVALID_VALUE, UNSUPPORTED_VALUE},
    rules::policy::{Answer, Compiler, Question, ask},
    rules::predicate::{Truth, predicate_flaw, test_predicate},
    stop::{Stop, StopOnDrop},
    validate::{Findings, examine, validate, validate_until},
};
