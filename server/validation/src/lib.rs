//! What the API server holds against a custom resource and against its schema,
//! in the words of Kubernetes 1.34.
//!
//! [`validate`] checks an object, and [`flaws`] checks the schema itself. Both
//! are pure. A pattern or CEL rule is compiled at its first use, and then kept
//! with the schema.

mod flaws;
mod formats;
mod invalid;
mod limits;
mod pattern;
mod place;
mod rules;
mod stop;
mod validate;
mod values;

pub use crate::{
    flaws::flaws,
    invalid::Invalid,
    rules::predicate::{Truth, predicate_flaw, test_predicate},
    stop::{Stop, StopOnDrop},
    validate::{validate, validate_until},
};
