//! What rules cost, in the API server's units and within its limits.
//!
//! Where the server's price is in doubt, the one here is the lower, so that no
//! valid object is refused.

use std::cell::Cell;

use kube_cel::cel::{
    Value,
    common::ast::{Expr, operators as op},
    parser::Expression,
};

use super::value::{Fault, Outcome, as_list};
use crate::stop::Stop;

const LIMIT_OF_A_RULE: usize = 1_000_000;
const LIMIT_OF_AN_OBJECT: usize = 10_000_000;

/// One call can build a value of any size for next to nothing. A rule that
/// would build more than this goes unchecked.
const MOST_BUILT_BYTES: usize = 16 << 20;

/// Why no further rule is run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Halt {
    CostOfRule,
    CostOfObject,
    Stopped,
}

/// The cost of one object's rules.
pub(super) struct Meter<'a> {
    stop: &'a Stop,
    of_earlier_rules: Cell<usize>,
    of_rule: Cell<usize>,
    built_bytes: Cell<usize>,
    /// The rule has met something unknown, at which the server may have stopped.
    is_in_doubt: Cell<bool>,
    halt: Cell<Option<Halt>>,
}

impl<'a> Meter<'a> {
    pub fn new(stop: &'a Stop) -> Self {
        Self {
            stop,
            of_earlier_rules: Cell::new(0),
            of_rule: Cell::new(0),
            built_bytes: Cell::new(0),
            is_in_doubt: Cell::new(false),
            halt: Cell::new(None),
        }
    }

    pub fn halt(&self) -> Option<Halt> {
        self.halt.get()
    }

    pub fn begin_rule(&self) {
        let spent = self.of_rule.take();

        self.of_earlier_rules.update(|sum| sum + spent);
        self.built_bytes.set(0);
        self.is_in_doubt.set(false);
    }

    pub fn doubt(&self) {
        self.is_in_doubt.set(true);
    }

    /// Past a limit, every expression is unknown, which ends all loops.
    pub fn spend(&self, cost: usize) -> Outcome<()> {
        let of_rule = self.of_rule.get().saturating_add(cost);
        self.of_rule.set(of_rule.min(LIMIT_OF_A_RULE + 1));

        let halt = if self.stop.is_raised() {
            Halt::Stopped
        } else if of_rule > LIMIT_OF_A_RULE {
            Halt::CostOfRule
        } else if self.of_earlier_rules.get() + of_rule > LIMIT_OF_AN_OBJECT {
            Halt::CostOfObject
        } else {
            return Ok(());
        };

        if halt == Halt::Stopped || !self.is_in_doubt.get() {
            self.halt.set(Some(halt));
        }
        Err(Fault::Unknown)
    }

    /// Pays for a function or operator. Its target is its first operand.
    pub fn spend_on_call(&self, name: &str, operands: &[&Value]) -> Outcome<()> {
        self.spend(of_call(name, operands))?;

        let built = built_bytes(name, operands);
        if built > MOST_BUILT_BYTES / 1024 {
            self.built_bytes.update(|sum| sum.saturating_add(built));
        }
        if self.built_bytes.get() > MOST_BUILT_BYTES && built > 0 {
            return Err(Fault::Unknown);
        }
        Ok(())
    }
}

/// An expression's own cost, without that of its parts or of a call.
pub(super) fn of_step(expression: &Expression) -> usize {
    match &expression.expr {
        Expr::Ident(_) => 1,
        Expr::Select(select) if !select.test => 1,
        Expr::List(_) => 10,
        Expr::Map(_) => 30,
        _ => 0,
    }
}

fn of_call(name: &str, operands: &[&Value]) -> usize {
    use Value::String as Text;

    // Ten characters cost 1.
    let tenth = |text: &str| text.chars().count() / 10;

    match (name, operands) {
        (op::ADD, [Text(a), Text(b)]) => tenth(a) + tenth(b),
        (op::IN, [_, list]) if let Some(items) = as_list(list) => items.len(),
        ("matches" | "find" | "findAll", [Text(text), Text(pattern), ..]) => {
            tenth(text).max(1) * (pattern.chars().count() / 4)
        }
        ("contains", [Text(text), Text(part)]) => tenth(text) * tenth(part).max(part.len().min(1)),
        (
            "lowerAscii" | "upperAscii" | "trim" | "substring" | "replace" | "split",
            [Text(text), ..],
        ) => tenth(text),
        ("sets.contains" | "sets.equivalent" | "sets.intersects", [a, b]) => {
            let length = |list| as_list(list).map_or(0, |items| items.len());
            length(a).saturating_mul(length(b))
        }
        ("size", _) => 1,
        (_, [Text(a), Text(b)]) => tenth(if a.len() < b.len() { a } else { b }),
        (op::INDEX, _) | (_, [Value::Int(_) | Value::UInt(_) | Value::Float(_), ..]) => 1,
        _ => 0,
    }
}

/// At most how much a call builds, where its cost says too little of that.
fn built_bytes(name: &str, operands: &[&Value]) -> usize {
    use Value::String as Text;

    let length = |value: &Value| match value {
        Text(text) => text.len(),
        Value::Bytes(bytes) => bytes.len(),
        _ => as_list(value).map_or(0, |items| items.len() * size_of::<Value>()),
    };

    match (name, operands) {
        // A macro builds its list by adding one item at a time.
        (op::ADD, [_, Value::List(added)]) if added.len() == 1 => 0,
        (op::ADD, [a, b]) => length(a) + length(b),
        ("replace", [Text(text), Text(old), Text(new), ..]) => {
            let found = text.matches(old.as_str()).count();
            found.saturating_mul(new.len())
        }
        ("join", [list, separator @ ..]) if let Some(items) = as_list(list) => {
            let separator = separator.first().map_or(0, |it| length(it));
            items.iter().map(|item| length(item) + separator).sum()
        }
        _ => 0,
    }
}
