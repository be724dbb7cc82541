//! `x-kubernetes-validations`: rules in CEL.

mod cost;
mod duration;
mod evaluate;
mod functions;
mod names;
mod patterns;
pub mod policy;
pub mod predicate;
mod scalars;
mod source;
mod stack;
mod url;
mod value;

use applyd_merge::{Node, Path, Rule, Source, Step};
use kube_cel::cel::Value;

use self::{
    cost::Halt,
    evaluate::{Run, Scope},
    names::undefined_name,
    source::{expression, syntax_error},
    value::{Fault, from_json, optional},
};
use crate::{
    invalid::{Invalid, show},
    limits::shape_name,
    phrases::{FAILED_RULE, FORBIDDEN, INVALID_VALUE},
    place::{MapKeys, Place},
    stop::Stop,
    validate::Findings,
};

/// Runs a check that parses or evaluates rules.
pub(super) fn on_deep_stack(check: impl FnOnce() -> Findings + Send) -> Findings {
    stack::deep(check).unwrap_or_else(|| {
        let message = "the rules could not be evaluated".to_owned();
        vec![Invalid::new("", "InternalError", message)].into()
    })
}

/// The rules that a value and its parts break. It needs a deep stack.
pub(super) fn broken_rules(place: &Place, stop: &Stop) -> Findings {
    let run = Run::new(stop);

    let mut causes = Vec::new();
    check_rules(&run, place, false, &mut causes);
    Findings {
        causes,
        unchecked_rules: run.unchecked.take(),
    }
}

/// Where a value or one around it is unchanged, only the rules that mention
/// `oldSelf` count.
fn check_rules(run: &Run, place: &Place, within_unchanged: bool, causes: &mut Vec<Invalid>) {
    if place.value.is_null() || run.meter.halt().is_some() {
        return;
    }
    let is_unchanged = within_unchanged || place.is_unchanged();

    if let Some(constraints) = place.node.constraints()
        && !constraints.rules.is_empty()
    {
        let scope = Scope::new(run, "self", from_json(place.node, place.value));
        let old = place.old.filter(|old| !old.is_null());
        let old = old.map(|old| from_json(place.node, old));

        for rule in &constraints.rules {
            if run.meter.halt().is_none() && (!is_unchanged || is_transition(rule)) {
                causes.extend(check_rule(rule, place, &scope, old.clone()));
            }
        }
    }

    for part in place.parts(MapKeys::Bracketed) {
        check_rules(run, &part, is_unchanged, causes);
    }
}

fn is_transition(rule: &Rule) -> bool {
    expression(&rule.rule).is_some_and(|rule| rule.references().has_variable("oldSelf"))
}

/// Why the server would not compile a rule, which is at `field` in a schema.
pub(super) fn rule_flaw(
    rule: &Rule,
    node: Node,
    field: &str,
    has_old_value: bool,
) -> Option<Invalid> {
    let check = |keyword: &str, source: &Source| {
        if source.text().is_empty() {
            return None;
        }

        let error = syntax_error(source).map(str::to_owned);
        let detail = match error.or_else(|| undefined_name(expression(source)?, Some(node))) {
            Some(error) => format!("does not compile: {error}"),
            None if has_old_value || !is_transition(rule) => return None,
            None => "there is no oldSelf inside a list without keys".to_owned(),
        };

        let field = format!("{field}.{keyword}");
        Some(Invalid::value(&field, &source.text().into(), &detail))
    };

    check("rule", &rule.rule)
        .or_else(|| check("messageExpression", rule.message_expression.as_ref()?))
}

fn check_rule(
    rule: &Rule,
    place: &Place,
    scope: &Scope,
    mut old: Option<Value>,
) -> Option<Invalid> {
    if rule.optional_old_self {
        old = Some(optional(old));
    }
    if old.is_none() && is_transition(rule) {
        return None;
    }

    let scope = scope.with("oldSelf", old.ok_or(Fault::Unknown));
    let name = rule.message.as_deref().unwrap_or(rule.rule.text()).trim();

    scope.meter().begin_rule();
    let outcome = expression(&rule.rule).map_or(Err(Fault::Unknown), |it| scope.test(it));
    let detail = match outcome {
        _ if let Some(halt) = scope.meter().halt() => halted(halt, name),
        Ok(true) => return None,
        Ok(false) => return Some(failure(rule, place, &scope)),
        Err(Fault::Unknown) => {
            scope.pass_over(rule.rule.text());
            return None;
        }
        Err(Fault::Error(error)) => format!("{error}, in the rule: {name}"),
        Err(Fault::NoOverload) => format!("an operand has the wrong type, in the rule: {name}"),
    };

    let shape = shape_name(place.node.shape()).into();
    Some(Invalid::value(&place.field, &shape, &detail))
}

fn halted(halt: Halt, rule: &str) -> String {
    match halt {
        Halt::CostOfRule => format!("no more rules are run, since this one costs too much: {rule}"),
        Halt::CostOfObject => "no more rules are run, since together they cost too much".to_owned(),
        Halt::Stopped => format!("interrupted, in the rule: {rule}"),
    }
}

fn failure(rule: &Rule, place: &Place, scope: &Scope) -> Invalid {
    scope.meter().begin_rule();
    let computed = rule
        .message_expression
        .as_ref()
        .and_then(|source| scope.evaluate(expression(source)?).ok());
    let detail = match (computed, &rule.message) {
        (Some(Value::String(text)), _) if !text.trim().is_empty() => text.trim().to_owned(),
        (_, Some(message)) => message.trim().to_owned(),
        _ => format!("{FAILED_RULE}: {}", rule.rule.text().trim()),
    };

    let shown = show(&shape_name(place.node.shape()).into());
    let (reason, message) = match rule.reason.as_deref() {
        Some("FieldValueForbidden") => ("FieldValueForbidden", format!("{FORBIDDEN}: {detail}")),
        Some("FieldValueRequired") => ("FieldValueRequired", format!("is required: {detail}")),
        Some("FieldValueDuplicate") => ("FieldValueDuplicate", format!("is a repeat: {shown}")),
        _ => (
            "FieldValueInvalid",
            format!("{INVALID_VALUE}: {shown}: {detail}"),
        ),
    };

    Invalid::new(&blamed_field(rule, place), reason, message)
}

/// The rule's own place, or the one that `fieldPath` names as `.a['b.c']`.
fn blamed_field(rule: &Rule, place: &Place) -> String {
    let path = rule
        .field_path
        .as_ref()
        .and_then(|path| path.replace('\'', "\"").parse::<Path>().ok());

    let mut place = place.clone();
    for step in path.iter().flat_map(Path::steps) {
        if let Step::Field(name) = step {
            place.field = place.field_named(name, MapKeys::Bracketed);
            place.node = place.node.field_or_any(name);
        }
    }

    place.field
}
