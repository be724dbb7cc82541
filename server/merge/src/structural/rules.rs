//! `x-kubernetes-validations`: rules in CEL.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use kube_cel::{
    KubeCelExt,
    cel::{
        self, Context, ExecutionError,
        objects::OptionalValue,
        parser::{Expression, Parser},
    },
};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Invalid,
    invalid::show,
    limits::type_name,
    validate::{MapKeys, Place},
};
use crate::{Node, Shape};

thread_local! {
    /// CEL's functions and those that Kubernetes adds.
    static LIBRARY: Context<'static> = Context::default().with_all();
}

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

/// An expression that is parsed on first use, since most rules of a cluster never run here.
#[derive(Deserialize)]
#[serde(transparent)]
struct Source {
    text: String,
    #[serde(skip)]
    parsed: OnceLock<Option<Box<Expression>>>,
}

impl Source {
    fn parsed(&self) -> Option<&Expression> {
        let parse = || Parser::new().enable_optional_syntax(true).parse(&self.text).ok().map(Box::new);
        self.parsed.get_or_init(parse).as_deref()
    }
}

impl Place<'_> {
    /// Where a value or one around it is unchanged, only the rules that mention `oldSelf` count.
    pub(super) fn check_rules(&self, within_unchanged: bool, causes: &mut Vec<Invalid>) {
        if self.value.is_null() {
            return;
        }
        let is_unchanged = within_unchanged || self.is_unchanged();
        let rules = self.node.constraints().map_or(&[][..], |constraints| &constraints.rules);
        if !rules.is_empty() {
            LIBRARY.with(|library| {
                let mut scope = library.new_inner_scope();
                scope.add_variable_from_value("self", to_cel(self.node, self.value));
                let old = self.old.filter(|old| !old.is_null()).map(|old| to_cel(self.node, old));
                for rule in rules.iter().filter(|rule| !is_unchanged || rule.is_transition()) {
                    causes.extend(rule.check(self, &scope, old.clone()));
                }
            });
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
        match scope.resolve(self.rule.parsed()?) {
            Ok(cel::Value::Bool(false)) => Some(self.failure(place, &scope)),
            Err(ExecutionError::NoSuchKey(key)) => {
                let rule = self.message.as_deref().unwrap_or(&self.rule.text).trim();
                let detail = format!("no such key: {key} evaluating rule: {rule}");
                Some(Invalid::value(&place.field, &type_name(place.value).into(), &detail))
            }
            // The server has checked the rule's types, so other errors tell of this evaluator's gaps.
            _ => None,
        }
    }

    fn failure(&self, place: &Place, scope: &Context) -> Invalid {
        let computed =
            self.message_expression.as_ref().and_then(|source| scope.resolve(source.parsed()?).ok());
        let detail = match (computed, &self.message) {
            (Some(cel::Value::String(text)), _) if !text.trim().is_empty() => text.trim().to_owned(),
            (_, Some(message)) => message.trim().to_owned(),
            _ => format!("failed rule: {}", self.rule.text.trim()),
        };
        let field = match &self.field_path {
            Some(path) => format!("{}{}", place.field, path.replace("['", "[").replace("']", "]")),
            None => place.field.clone(),
        };
        let field = field.trim_start_matches('.');
        let shown = match place.value {
            Value::Object(_) | Value::Array(_) => show(&type_name(place.value).into()),
            scalar => show(scalar),
        };
        let (reason, message) = match self.reason.as_deref() {
            Some("FieldValueForbidden") => ("FieldValueForbidden", format!("Forbidden: {detail}")),
            Some("FieldValueRequired") => ("FieldValueRequired", format!("Required value: {detail}")),
            Some("FieldValueDuplicate") => ("FieldValueDuplicate", format!("Duplicate value: {shown}")),
            _ => ("FieldValueInvalid", format!("Invalid value: {shown}: {detail}")),
        };
        Invalid::new(field, reason, message)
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
                    None => drop(map.insert(name.clone(), to_cel(node.field_or_any(name), value))),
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
