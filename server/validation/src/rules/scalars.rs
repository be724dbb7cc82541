//! As much of type checking as an expression's form allows, without a schema.

use std::collections::HashMap;

use kube_cel::cel::{
    common::ast::{EntryExpr, Expr, LiteralValue, operators as op},
    parser::Expression,
};

/// The fields of `variables`, each with its type where that is a known scalar.
pub(super) type Declared<'a> = HashMap<&'a str, Option<&'static str>>;

/// The type of the expression if it is certainly that scalar, or else what is wrong inside it.
pub(super) fn scalar_type(
    expression: &Expression,
    variables: &Declared,
) -> Result<Option<&'static str>, String> {
    let types = parts(expression)
        .into_iter()
        .map(|it| scalar_type(it, variables));
    let types = types.collect::<Result<Vec<_>, _>>()?;

    Ok(match &expression.expr {
        Expr::Literal(LiteralValue::Boolean(_)) => Some("bool"),
        Expr::Literal(LiteralValue::Int(_)) => Some("int"),
        Expr::Literal(LiteralValue::String(_)) => Some("string"),
        Expr::Select(select) => match (&select.operand.expr, types.first()) {
            (_, Some(Some(scalar))) => {
                return Err(format!("a {scalar} has no field '{}'", select.field));
            }
            _ if select.test => Some("bool"),
            (Expr::Ident(name), _) if name == "variables" => {
                let declared = variables.get(select.field.as_str());
                *declared.ok_or_else(|| format!("there is no variable '{}'", select.field))?
            }
            _ => None,
        },
        Expr::Call(call) => match call.func_name.as_str() {
            op::EQUALS
            | op::NOT_EQUALS
            | op::LESS
            | op::LESS_EQUALS
            | op::GREATER
            | op::GREATER_EQUALS => Some("bool"),
            "int" | "size" => Some("int"),
            "string" => Some("string"),
            _ => None,
        },
        _ => None,
    })
}

/// The expressions directly inside one.
pub(super) fn parts(expression: &Expression) -> Vec<&Expression> {
    match &expression.expr {
        Expr::Call(call) => call
            .target
            .as_deref()
            .into_iter()
            .chain(&call.args)
            .collect(),
        Expr::Select(select) => vec![&select.operand],
        Expr::Comprehension(each) => vec![&each.iter_range, &each.loop_step],
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Map(map) => map
            .entries
            .iter()
            .filter_map(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => Some([&entry.key, &entry.value]),
                EntryExpr::StructField(_) => None,
            })
            .flatten()
            .collect(),
        _ => Vec::new(),
    }
}
