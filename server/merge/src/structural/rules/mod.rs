//! `x-kubernetes-validations`: rules in CEL.

mod duration;
mod evaluate;
mod functions;
mod names;
mod source;
mod url;
mod value;

use std::thread;

use kube_cel::cel::Value;
use serde::Deserialize;

use self::{
    evaluate::Scope,
    names::undefined_name,
    source::Source,
    value::{Fault, from_json, optional},
};
use super::{
    Invalid,
    invalid::show,
    limits::shape_name,
    validate::{MapKeys, Place},
};
use crate::{Node, Path, Step};

/// The parser and the evaluator recurse with large frames. Only the part of a stack in use takes memory.
const STACK_BYTES: usize = 256 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Rule {
    rule: Source,
    message: Option<String>,
    message_expression: Option<Source>,
    reason: Option<String>,
    field_path: Option<String>,
    #[serde(default)]
    optional_old_self: bool,
}

/// Runs a check that parses or evaluates rules.
pub(super) fn on_deep_stack(check: impl FnOnce() -> Vec<Invalid> + Send) -> Vec<Invalid> {
    let causes = thread::scope(|scope| {
        let thread = thread::Builder::new()
            .name("cel".to_owned())
            .stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, check).ok()?.join().ok()
    });
    causes.unwrap_or_else(|| {
        let message = "Internal error: the validation rules could not be evaluated";
        vec![Invalid::new("", "InternalError", message.to_owned())]
    })
}

impl Place<'_> {
    /// The rules that this value and its parts break. It needs a deep stack.
    pub(super) fn broken_rules(&self) -> Vec<Invalid> {
        let mut causes = Vec::new();
        self.check_rules(false, &mut causes);
        causes
    }

    /// Where a value or one around it is unchanged, only the rules that mention `oldSelf` count.
    fn check_rules(&self, within_unchanged: bool, causes: &mut Vec<Invalid>) {
        if self.value.is_null() {
            return;
        }
        let is_unchanged = within_unchanged || self.is_unchanged();
        if let Some(constraints) = self
            .node
            .constraints()
            .filter(|constraints| !constraints.rules.is_empty())
        {
            let scope = Scope::new("self", from_json(self.node, self.value));
            let old = self
                .old
                .filter(|old| !old.is_null())
                .map(|old| from_json(self.node, old));
            for rule in constraints
                .rules
                .iter()
                .filter(|rule| !is_unchanged || rule.is_transition())
            {
                causes.extend(rule.check(self, &scope, old.clone()));
            }
        }
        self.parts(MapKeys::Bracketed)
            .iter()
            .for_each(|part| part.check_rules(is_unchanged, causes));
    }
}

impl Rule {
    fn is_transition(&self) -> bool {
        self.rule
            .expression()
            .is_some_and(|rule| rule.references().has_variable("oldSelf"))
    }

    /// Why the server would not compile this rule, which is at `field` in a schema.
    pub(super) fn flaw(&self, node: Node, field: &str, has_old_value: bool) -> Option<Invalid> {
        let sources = [
            ("rule", Some(&self.rule)),
            ("messageExpression", self.message_expression.as_ref()),
        ];
        sources.into_iter().find_map(|(keyword, source)| {
            let source = source.filter(|source| !source.text.is_empty())?;
            let error = source.syntax_error().map(str::to_owned);
            let detail = match error.or_else(|| undefined_name(source.expression()?, node)) {
                Some(error) => format!("compilation failed: {error}"),
                None if has_old_value || !self.is_transition() => return None,
                None => {
                    "oldSelf cannot be used on the uncorrelatable portion of the schema".to_owned()
                }
            };
            Some(Invalid::value(
                &format!("{field}.{keyword}"),
                &source.text.as_str().into(),
                &detail,
            ))
        })
    }

    fn check(&self, place: &Place, scope: &Scope, old: Option<Value>) -> Option<Invalid> {
        let old = if self.optional_old_self {
            Some(optional(old))
        } else {
            old
        };
        if old.is_none() && self.is_transition() {
            return None;
        }
        let scope = scope.with("oldSelf", old.ok_or(Fault::Unknown));
        let rule = self.message.as_deref().unwrap_or(&self.rule.text).trim();
        let detail = match scope.test(self.rule.expression()?) {
            Ok(true) | Err(Fault::Unknown) => return None,
            Ok(false) => return Some(self.failure(place, &scope)),
            Err(Fault::Error(error)) => format!("{error} evaluating rule: {rule}"),
            Err(Fault::NoOverload) => format!(
                "'no such overload': call arguments did not match a supported operator, function or macro \
                 signature for rule: {rule}"
            ),
        };
        Some(Invalid::value(
            &place.field,
            &shape_name(place.node.shape()).into(),
            &detail,
        ))
    }

    fn failure(&self, place: &Place, scope: &Scope) -> Invalid {
        let computed = self
            .message_expression
            .as_ref()
            .and_then(|source| scope.evaluate(source.expression()?).ok());
        let detail = match (computed, &self.message) {
            (Some(Value::String(text)), _) if !text.trim().is_empty() => text.trim().to_owned(),
            (_, Some(message)) => message.trim().to_owned(),
            _ => format!("failed rule: {}", self.rule.text.trim()),
        };
        let shown = show(&shape_name(place.node.shape()).into());
        let (reason, message) = match self.reason.as_deref() {
            Some("FieldValueForbidden") => ("FieldValueForbidden", format!("Forbidden: {detail}")),
            Some("FieldValueRequired") => {
                ("FieldValueRequired", format!("Required value: {detail}"))
            }
            Some("FieldValueDuplicate") => {
                ("FieldValueDuplicate", format!("Duplicate value: {shown}"))
            }
            _ => (
                "FieldValueInvalid",
                format!("Invalid value: {shown}: {detail}"),
            ),
        };
        Invalid::new(&self.blamed_field(place), reason, message)
    }

    /// The rule's own place, or the one below it that `fieldPath` names as `.a['b.c']`.
    fn blamed_field(&self, place: &Place) -> String {
        let path = self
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
}
