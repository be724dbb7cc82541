//! Finds the variables and fields that an expression names and its schema lacks.

use applyd_merge::{Node, Shape};
use kube_cel::cel::{
    common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators as op},
    parser::Expression,
};

use super::{
    functions::{TYPE_NAMES, is_known},
    value::spellings,
};

/// The macros that the parser leaves as calls. All but their last argument name new variables.
const MACROS: &str = "all exists existsOne exists_one optMap optFlatMap sortBy transformList transformMap transformMapEntry";

/// A value's schema, where that is known.
type Known<'a> = Option<Node<'a>>;

pub(super) fn undefined_name(expression: &Expression, node: Known) -> Option<String> {
    Variables(vec![("self", node), ("oldSelf", node)])
        .follow(expression)
        .err()
}

/// The same where these variables exist, and none has a schema.
pub(super) fn undefined_among(expression: &Expression, names: &[&str]) -> Option<String> {
    let variables = names.iter().map(|name| (*name, None));
    Variables(variables.collect()).follow(expression).err()
}

struct Variables<'a>(Vec<(&'a str, Known<'a>)>);

impl<'a> Variables<'a> {
    fn follow(&self, expression: &'a Expression) -> Result<Known<'a>, String> {
        match &expression.expr {
            Expr::Ident(name) => match self.0.iter().rfind(|(variable, _)| variable == name) {
                Some((_, node)) => return Ok(*node),
                // Types such as `google.protobuf.Duration` and `net.IP` read like selections.
                None if TYPE_NAMES.contains(&name.as_str()) => {}
                None if matches!(
                    name.as_str(),
                    "google" | "kubernetes" | "net" | "optional_type"
                ) => {}
                None if name.starts_with('.') => {}
                None => return Err(format!("there is no variable '{name}'")),
            },
            Expr::Select(select) => return field(self.follow(&select.operand)?, &select.field),
            Expr::Call(call) => return self.follow_call(call),
            Expr::Comprehension(each) => {
                let list = self
                    .follow(&each.iter_range)?
                    .filter(|node| node.shape() == Shape::List);
                let variables = [
                    (&*each.iter_var, list.and_then(Node::element)),
                    (&*each.accu_var, None),
                ];
                self.with(variables).follow(&each.loop_step)?;
            }
            Expr::List(list) => self.follow_all(&list.elements)?,
            Expr::Map(map) => {
                for entry in &map.entries {
                    if let EntryExpr::MapEntry(entry) = &entry.expr {
                        self.follow_all([&entry.key, &entry.value])?;
                    }
                }
            }
            Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => {}
        }
        Ok(None)
    }

    fn follow_call(&self, call: &'a CallExpr) -> Result<Known<'a>, String> {
        let target = call.target.as_deref();
        self.follow_all(target.filter(|it| !may_be_namespace(it, &call.func_name)))?;
        match (call.func_name.as_str(), call.args.as_slice()) {
            (
                op::OPT_SELECT,
                [
                    whole,
                    Expression {
                        expr: Expr::Literal(LiteralValue::String(name)),
                        ..
                    },
                ],
            ) => field(self.follow(whole)?, name.inner()),
            (op::INDEX | op::OPT_INDEX, [whole, position]) => {
                self.follow(position)?;
                Ok(self.follow(whole)?.and_then(Node::element))
            }
            (name, [variables @ .., body]) if MACROS.split(' ').any(|known| known == name) => {
                let variables = variables
                    .iter()
                    .filter_map(|variable| match &variable.expr {
                        Expr::Ident(name) => Some((name.as_str(), None)),
                        _ => None,
                    });
                self.with(variables).follow(body).and(Ok(None))
            }
            (_, arguments) => self.follow_all(arguments).and(Ok(None)),
        }
    }

    fn follow_all(
        &self,
        expressions: impl IntoIterator<Item = &'a Expression>,
    ) -> Result<(), String> {
        expressions
            .into_iter()
            .try_for_each(|expression| self.follow(expression).map(drop))
    }

    fn with(&self, variables: impl IntoIterator<Item = (&'a str, Known<'a>)>) -> Self {
        Self(self.0.iter().copied().chain(variables).collect())
    }
}

/// Whether `target` is a bare name that may be part of the function's own, as
/// in `sets.contains`.
fn may_be_namespace(target: &Expression, function: &str) -> bool {
    let Expr::Ident(name) = &target.expr else {
        return false;
    };
    !is_known(function) || is_known(&format!("{name}.{function}"))
}

fn field<'a>(whole: Known<'a>, name: &str) -> Result<Known<'a>, String> {
    let Some(whole) = whole.filter(|whole| whole.shape() == Shape::Object) else {
        return Ok(None);
    };
    // An embedded resource may declare more of its metadata than the root may.
    if whole.is_embedded_resource() && name == "metadata" {
        return Ok(None);
    }
    let is_hidden = whole.is_metadata() && !matches!(name, "name" | "generateName");
    let mut declared = whole.declared_fields().filter(|_| !is_hidden);
    let found = declared.find(|(field, _)| *field == name || spellings(field).any(|it| it == name));
    let node = found.map(|(_, node)| node).or(whole.element());
    node.map(Some)
        .ok_or_else(|| format!("there is no field '{name}'"))
}
