//! An expression that is true or false of a whole object, which has no schema here.

use applyd_merge::{Schema, Source};
use kube_cel::cel::{
    common::ast::{CallExpr, Expr, LiteralValue},
    parser::Expression,
};
use serde_json::Value;

use super::{
    evaluate::{MISSING_INDEX, MISSING_KEY, Run, Scope},
    functions,
    names::undefined_name,
    scalars::parts,
    source::{expression, syntax_error},
    stack,
    value::{Fault, from_json},
};
use crate::stop::Stop;

/// What the evaluator handles by itself, beside operators.
const MACROS: &str = "all exists existsOne exists_one optMap or orValue";

/// What a predicate comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truth {
    /// It has this value.
    Is(bool),
    /// It reads a field or an item that is not there.
    Missing,
    /// It fails in another way. The error could quote the object, so it is not given.
    Unknown,
}

/// Why `source` cannot be a predicate over `self`.
pub fn predicate_flaw(source: &Source) -> Option<String> {
    let check = || {
        let Some(parsed) = expression(source) else {
            let flaw = syntax_error(source);
            return Some(
                flaw.unwrap_or("it has over 4 KiB, too deep a nesting, or backticks")
                    .to_owned(),
            );
        };

        if parsed.references().has_variable("oldSelf") {
            return Some("there is no variable 'oldSelf'".to_owned());
        }
        if matches!(&parsed.expr, Expr::Literal(it) if !matches!(it, LiteralValue::Boolean(_))) {
            return Some("it must be true or false".to_owned());
        }
        undefined_name(parsed, None).or_else(|| unknown_function(parsed))
    };

    stack::deep(check).unwrap_or_else(|| Some("it could not be parsed".to_owned()))
}

/// Evaluates `source` with `object` as `self`, within the cost limit of a rule.
pub fn test_predicate(source: &Source, object: &Value, stop: &Stop) -> Truth {
    let test = || {
        let run = Run::new(stop);
        let scope = Scope::new(&run, "self", from_json(Schema::untyped().root(), object));
        let is_missing = |it: &str| it.starts_with(MISSING_KEY) || it.starts_with(MISSING_INDEX);

        match expression(source).map(|parsed| scope.test(parsed)) {
            _ if run.meter.halt().is_some() => Truth::Unknown,
            Some(Ok(truth)) => Truth::Is(truth),
            Some(Err(Fault::Error(error))) if is_missing(&error) => Truth::Missing,
            _ => Truth::Unknown,
        }
    };

    stack::deep(test).unwrap_or(Truth::Unknown)
}

fn unknown_function(expression: &Expression) -> Option<String> {
    match &expression.expr {
        Expr::Call(call) if !is_known(call) => {
            Some(format!("unknown function '{}'", call.func_name))
        }
        _ => parts(expression).into_iter().find_map(unknown_function),
    }
}

fn is_known(call: &CallExpr) -> bool {
    let name = call.func_name.as_str();
    let is_operator = !name.starts_with(|it: char| it.is_ascii_alphabetic());
    let qualified = match call.target.as_deref().map(|target| &target.expr) {
        Some(Expr::Ident(namespace)) => format!("{namespace}.{name}"),
        _ => String::new(),
    };

    is_operator
        || MACROS.split(' ').any(|it| it == name)
        || functions::is_known(name)
        || functions::is_known(&qualified)
}
