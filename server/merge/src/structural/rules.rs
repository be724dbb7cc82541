//! `x-kubernetes-validations`: rules in CEL.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock},
    thread,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use kube_cel::{
    KubeCelExt,
    cel::{self, Context, ExecutionError, objects::OptionalValue},
};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Invalid,
    expression::{STACK_BYTES, Source},
    invalid::show,
    limits::shape_name,
    validate::{MapKeys, Place},
};
use crate::{Node, Path, Shape, Step};

/// CEL's functions and those that Kubernetes adds.
static LIBRARY: LazyLock<Context<'static>> = LazyLock::new(|| Context::default().with_all());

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

impl Place<'_> {
    /// The rules that this value and its parts break.
    pub(super) fn broken_rules(&self) -> Vec<Invalid> {
        let mut causes = Vec::new();
        let finished = thread::scope(|scope| {
            let evaluator = thread::Builder::new().name("cel".to_owned()).stack_size(STACK_BYTES);
            let evaluation = evaluator.spawn_scoped(scope, || self.check_rules(false, &mut causes));
            evaluation.is_ok_and(|evaluation| evaluation.join().is_ok())
        });
        if !finished {
            let message = "Internal error: the validation rules could not be evaluated";
            causes.push(Invalid::new(&self.field, "InternalError", message.to_owned()));
        }
        causes
    }

    /// Where a value or one around it is unchanged, only the rules that mention `oldSelf` count.
    fn check_rules(&self, within_unchanged: bool, causes: &mut Vec<Invalid>) {
        if self.value.is_null() {
            return;
        }
        let is_unchanged = within_unchanged || self.is_unchanged();
        if let Some(constraints) = self.node.constraints().filter(|constraints| !constraints.rules.is_empty())
        {
            let mut scope = LIBRARY.new_inner_scope();
            scope.add_variable_from_value("self", to_cel(self.node, self.value));
            let old = self.old.filter(|old| !old.is_null()).map(|old| to_cel(self.node, old));
            for rule in constraints.rules.iter().filter(|rule| !is_unchanged || rule.is_transition()) {
                causes.extend(rule.check(self, &scope, old.clone()));
            }
        }
        self.parts(MapKeys::Bracketed).iter().for_each(|part| part.check_rules(is_unchanged, causes));
    }
}

impl Rule {
    fn is_transition(&self) -> bool {
        self.rule.parsed().is_some_and(|rule| rule.references().has_variable("oldSelf"))
    }

    fn check(&self, place: &Place, scope: &Context, old: Option<cel::Value>) -> Option<Invalid> {
        let mut scope = scope.new_inner_scope();
        if self.optional_old_self {
            let old = old.map_or_else(OptionalValue::none, OptionalValue::of);
            scope.add_variable_from_value("oldSelf", cel::Value::Opaque(Arc::new(old)));
        } else if self.is_transition() {
            scope.add_variable_from_value("oldSelf", old?);
        }
        let fault = match scope.resolve(self.rule.parsed()?) {
            Ok(cel::Value::Bool(false)) => return Some(self.failure(place, &scope)),
            Err(ExecutionError::NoSuchKey(key)) => format!("no such key: {key}"),
            Err(ExecutionError::DivisionByZero(_)) => "division by zero".to_owned(),
            // The server has checked the rule's types, so other errors tell of this evaluator's gaps.
            _ => return None,
        };
        let rule = self.message.as_deref().unwrap_or(&self.rule.text).trim();
        let detail = format!("{fault} evaluating rule: {rule}");
        Some(Invalid::value(&place.field, &shape_name(place.node.shape()).into(), &detail))
    }

    fn failure(&self, place: &Place, scope: &Context) -> Invalid {
        let computed =
            self.message_expression.as_ref().and_then(|source| scope.resolve(source.parsed()?).ok());
        let detail = match (computed, &self.message) {
            (Some(cel::Value::String(text)), _) if !text.trim().is_empty() => text.trim().to_owned(),
            (_, Some(message)) => message.trim().to_owned(),
            _ => format!("failed rule: {}", self.rule.text.trim()),
        };
        let shown = show(&shape_name(place.node.shape()).into());
        let (reason, message) = match self.reason.as_deref() {
            Some("FieldValueForbidden") => ("FieldValueForbidden", format!("Forbidden: {detail}")),
            Some("FieldValueRequired") => ("FieldValueRequired", format!("Required value: {detail}")),
            Some("FieldValueDuplicate") => ("FieldValueDuplicate", format!("Duplicate value: {shown}")),
            _ => ("FieldValueInvalid", format!("Invalid value: {shown}: {detail}")),
        };
        Invalid::new(&self.blamed_field(place), reason, message)
    }

    /// The rule's own place, or the one below it that `fieldPath` names as `.a['b.c']`.
    fn blamed_field(&self, place: &Place) -> String {
        let path = self.field_path.as_ref().and_then(|path| path.replace('\'', "\"").parse::<Path>().ok());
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

/// A value with the types that its schema gives it in CEL.
fn to_cel(node: Node, value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(truth) => cel::Value::Bool(*truth),
        Value::Number(number) => match number.as_i64() {
            Some(whole) if node.shape() != Shape::Number => cel::Value::Int(whole),
            _ => cel::Value::Float(number.as_f64().unwrap_or_default()),
        },
        Value::String(text) => formatted(text, node.format()).unwrap_or_else(|| text.as_str().into()),
        Value::Array(items) => {
            cel::Value::List(Arc::new(items.iter().map(|item| to_cel(node.item_or_any(), item)).collect()))
        }
        Value::Object(fields) => {
            let mut map = HashMap::new();
            for (name, value) in fields {
                match node.declared_field(name) {
                    None => {
                        map.insert(name.clone(), to_cel(node.field_or_any(name), value));
                    }
                    Some(_) if value.is_null() => {}
                    Some(field) => {
                        let value = to_cel(field, value);
                        if RESERVED_WORDS.split(' ').any(|word| word == name) {
                            map.insert(format!("__{name}__"), value.clone());
                        }
                        map.insert(escape(name), value);
                    }
                }
            }
            map.into()
        }
    }
}

/// A field with one of these names is also there as `__name__`.
const RESERVED_WORDS: &str = "as break const continue else false for function if import in let loop namespace null package return true var void while";

fn escape(name: &str) -> String {
    name.replace("__", "__underscores__")
        .replace('.', "__dot__")
        .replace('-', "__dash__")
        .replace('/', "__slash__")
}

fn formatted(text: &str, format: Option<&str>) -> Option<cel::Value> {
    match format? {
        "byte" => STANDARD.decode(text).ok().map(|bytes| cel::Value::Bytes(Arc::new(bytes))),
        "date" => format!("{text}T00:00:00Z").parse().ok().map(cel::Value::Timestamp),
        "date-time" => text.parse().ok().map(cel::Value::Timestamp),
        "duration" => cel::functions::duration(Arc::new(text.to_owned())).ok(),
        _ => None,
    }
}
