//! Schemas, paths, field sets and the merge of server-side apply, as Kubernetes 1.34 does them.
//!
//! A [`Schema`] says how the parts of a kind's objects are told apart. A [`Path`] names one part,
//! a [`FieldSet`] holds many, and an object's [`ManagedFields`] give each manager the set that it
//! owns. Everything here is a pure function of those and of JSON values.
//!
//! ```
//! use applyd_merge::{ApplyParams, Schema};
//! use serde_json::json;
//!
//! let schema = Schema::untyped();
//! let first = json!({"apiVersion": "example.com/v1", "spec": {"size": 1}});
//! let create = ApplyParams {
//!     live: None,
//!     config: &first,
//!     manager: "web",
//!     subresource: "",
//!     force: false,
//!     now: "2026-01-01T00:00:00Z",
//!     ignored: &[],
//! };
//! let live = schema.apply(create).unwrap();
//!
//! let second = json!({"apiVersion": "example.com/v1", "spec": {"size": 2}});
//! let refusal = schema.apply(ApplyParams { live: Some(&live), config: &second, manager: "hpa", ..create });
//! assert_eq!(
//!     refusal.unwrap_err().to_string(),
//!     r#"the apply conflicts: .spec.size belongs to "web""#
//! );
//! ```

mod check;
mod coerce;
mod diff;
mod edit;
mod extract;
mod field_set;
mod fields_v1;
mod finder;
mod go;
mod managed_fields;
mod navigate;
mod pair;
mod path;
mod patterns;
mod quantity;
mod schema;
mod write;

pub use crate::{
    check::{Violation, ViolationKind},
    diff::{Change, ChangeKind},
    field_set::FieldSet,
    fields_v1::FieldsError,
    finder::Finder,
    go::{BASE64, json as go_json, quote as go_quote},
    managed_fields::{Entry, ManagedFields, Manager, Operation},
    pair::is_empty_container,
    path::{Path, PathError, Step},
    patterns::Patterns,
    quantity::{canonical_quantity, compare_quantities, rounded_quantity},
    schema::{
        Constraints, ListType, Logic, Node, Range, Rule, Schema, SchemaError, SchemaSet, Shape,
        Source,
    },
    write::{ApplyFailure, ApplyParams, Conflict, UpdateParams},
};
