//! CEL expressions, parsed on first use, since most rules of a cluster never run here.

use std::{mem::take, sync::OnceLock};

use kube_cel::cel::{
    common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators},
    parser::{Expression, Parser},
};
use serde::Deserialize;

/// The parser and the evaluator recurse with large frames, as deep as a text is long. So they get a
/// stack of their own, of which only the part in use takes memory, and longer texts are not run.
pub(super) const STACK_BYTES: usize = 256 << 20;
const MAX_TEXT_BYTES: usize = 4096;

#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct Source {
    pub text: String,
    #[serde(skip)]
    parsed: OnceLock<Option<Box<Expression>>>,
}

impl Source {
    /// `None` if the evaluator cannot run the text.
    pub fn parsed(&self) -> Option<&Expression> {
        let parse = || {
            let text = Some(&self.text).filter(|text| text.len() <= MAX_TEXT_BYTES)?;
            let mut expression = Parser::new().enable_optional_syntax(true).parse(text).ok()?;
            adapt(&mut expression)?;
            Some(Box::new(expression))
        };
        self.parsed.get_or_init(parse).as_deref()
    }
}

/// Works around the evaluator. It gets `a.?b.c` wrong when `b` is absent and `a[?"b"]["c"]` right,
/// so each selection becomes an index. It panics on a struct literal, so those give `None`.
fn adapt(expression: &mut Expression) -> Option<()> {
    let id = expression.id;
    match &mut expression.expr {
        Expr::Select(select) if select.test => adapt(&mut select.operand),
        Expr::Select(select) => {
            adapt(&mut select.operand)?;
            let name = Expr::Literal(LiteralValue::String(select.field.as_str().into()));
            let args = vec![take(&mut *select.operand), Expression { id, expr: name }];
            expression.expr =
                Expr::Call(CallExpr { func_name: operators::INDEX.to_owned(), target: None, args });
            Some(())
        }
        Expr::Call(call) => {
            if call.func_name == operators::OPT_SELECT {
                call.func_name = operators::OPT_INDEX.to_owned();
            }
            call.target.as_deref_mut().into_iter().chain(&mut call.args).try_for_each(adapt)
        }
        Expr::Comprehension(each) => [
            &mut each.iter_range,
            &mut each.accu_init,
            &mut each.loop_cond,
            &mut each.loop_step,
            &mut each.result,
        ]
        .into_iter()
        .try_for_each(adapt),
        Expr::List(list) => list.elements.iter_mut().try_for_each(adapt),
        Expr::Map(map) => map.entries.iter_mut().try_for_each(|entry| match &mut entry.expr {
            EntryExpr::MapEntry(entry) => adapt(&mut entry.key).and(adapt(&mut entry.value)),
            EntryExpr::StructField(_) => None,
        }),
        Expr::Ident(_) | Expr::Literal(_) => Some(()),
        Expr::Struct(_) | Expr::Unspecified => None,
    }
}
