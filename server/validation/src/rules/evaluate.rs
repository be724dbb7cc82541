//! CEL's variables, operators and macros.
//!
//! The `cel` crate's own interpreter does not tell a rule's error from a gap of its own, and it is wrong
//! about optionals and about errors that a later truth outweighs. Each of those would refuse valid objects.

use std::{
    cell::RefCell,
    cmp::Ordering,
    collections::{BTreeSet, HashMap},
};

use kube_cel::cel::{
    ExecutionError, Value,
    common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, operators as op},
    objects::Key,
    parser::Expression,
};

use super::{
    cost::{self, Meter},
    functions::{self, TYPE_NAMES},
    patterns::Patterns,
    value::{
        Extra, Fault, MOST_ITEMS, Outcome, all, any, as_extra, as_list, as_optional, contains,
        equal, optional,
    },
};
use crate::stop::Stop;

pub(super) const MISSING_INDEX: &str = "index out of bounds";
pub(super) const MISSING_KEY: &str = "no such key";

/// What all the rules of one object share.
pub(super) struct Run<'a> {
    pub meter: Meter<'a>,
    pub patterns: Patterns,
    /// The rules that could not be evaluated.
    pub unchecked: RefCell<BTreeSet<String>>,
}

impl<'a> Run<'a> {
    pub fn new(stop: &'a Stop) -> Self {
        Self {
            meter: Meter::new(stop),
            patterns: Patterns::default(),
            unchecked: RefCell::default(),
        }
    }
}

/// The innermost variable, and through it all the others.
pub(super) struct Scope<'a> {
    name: &'a str,
    value: Outcome,
    outer: Option<&'a Scope<'a>>,
    run: &'a Run<'a>,
}

impl<'a> Scope<'a> {
    pub fn new(run: &'a Run<'a>, name: &'a str, value: Value) -> Self {
        Self {
            name,
            value: Ok(value),
            outer: None,
            run,
        }
    }

    pub fn with(&'a self, name: &'a str, value: Outcome) -> Self {
        Self {
            name,
            value,
            outer: Some(self),
            run: self.run,
        }
    }

    pub fn meter(&self) -> &Meter<'a> {
        &self.run.meter
    }

    pub fn pass_over(&self, rule: &str) {
        self.run.unchecked.borrow_mut().insert(rule.to_owned());
    }

    fn variable(&self, name: &str) -> Option<&Outcome> {
        if self.name == name {
            Some(&self.value)
        } else {
            self.outer?.variable(name)
        }
    }

    pub fn evaluate(&self, expression: &Expression) -> Outcome {
        self.meter().spend(cost::of_step(expression))?;
        self.evaluate_paid(expression)
    }

    /// Where the server reads a variable as part of something else, as in a
    /// branch of `?:`, an index or `has()`, the variable is free.
    fn evaluate_part(&self, expression: &Expression) -> Outcome {
        self.meter().spend(0)?;
        self.evaluate_paid(expression)
    }

    fn evaluate_paid(&self, expression: &Expression) -> Outcome {
        let outcome = self.value_of(expression);

        if matches!(outcome, Err(Fault::Unknown)) && self.meter().halt().is_none() {
            self.meter().doubt();
        }
        outcome
    }

    fn value_of(&self, expression: &Expression) -> Outcome {
        let value = match &expression.expr {
            Expr::Literal(literal) => literal
                .to_val()
                .as_ref()
                .try_into()
                .or(Err(Fault::Unknown))?,
            Expr::Ident(name) => match self.variable(name) {
                Some(value) => value.clone()?,
                None => Extra::Type(
                    TYPE_NAMES
                        .iter()
                        .find(|it| *it == name)
                        .ok_or(Fault::Unknown)?,
                )
                .into(),
            },
            Expr::Select(select) => {
                let name = select.field.as_str().into();
                if select.test {
                    let whole = self.evaluate_part(&select.operand)?;
                    look_up(&whole, &name)?.is_some().into()
                } else {
                    index(&self.evaluate(&select.operand)?, &name)?
                }
            }
            Expr::Call(call) => self.call(call)?,
            Expr::Comprehension(each) => self.fold(each)?,
            Expr::List(list) => {
                let mut items = Vec::new();
                for (position, item) in list.elements.iter().enumerate() {
                    let item = self.evaluate(item)?;
                    let is_optional = list.optional_indices.contains(&position);
                    items.extend(if is_optional {
                        held(&item)?
                    } else {
                        Some(item)
                    });
                }
                items.into()
            }
            Expr::Map(map) => {
                let mut entries = HashMap::<Key, Value>::new();
                for entry in &map.entries {
                    let EntryExpr::MapEntry(entry) = &entry.expr else {
                        return Err(Fault::Unknown);
                    };
                    let (key, value) = (
                        key(&self.evaluate(&entry.key)?)?,
                        self.evaluate(&entry.value)?,
                    );
                    let value = if entry.optional {
                        held(&value)?
                    } else {
                        Some(value)
                    };
                    entries.extend(value.map(|value| (key, value)));
                }
                entries.into()
            }
            Expr::Struct(_) | Expr::Unspecified => return Err(Fault::Unknown),
        };
        if as_extra(&value) == Some(&Extra::Unread) {
            Err(Fault::Unknown)
        } else {
            Ok(value)
        }
    }

    pub fn test(&self, expression: &Expression) -> Outcome<bool> {
        let Value::Bool(truth) = self.evaluate(expression)? else {
            return Err(Fault::Unknown);
        };
        Ok(truth)
    }

    fn call(&self, call: &CallExpr) -> Outcome {
        let CallExpr {
            func_name: name,
            target,
            args,
        } = call;
        let tests = args.iter().map(|argument| self.test(argument));
        match (name.as_str(), target.as_deref(), args.as_slice()) {
            (op::LOGICAL_OR, ..) => any(tests).map(Value::Bool),
            (op::LOGICAL_AND, ..) => all(tests).map(Value::Bool),
            (op::LOGICAL_NOT, _, [operand]) => Ok((!self.test(operand)?).into()),
            (op::NOT_STRICTLY_FALSE, _, [operand]) => Ok(self.test(operand).unwrap_or(true).into()),
            (op::CONDITIONAL, _, [test, yes, no]) => {
                self.evaluate_part(if self.test(test)? { yes } else { no })
            }
            (op::INDEX, None, [whole, position]) => {
                let operands = [self.evaluate(whole)?, self.evaluate_part(position)?];
                self.function(name, None, &operands)
            }
            ("or" | "orValue", Some(target), [fallback]) => match held(&self.evaluate(target)?)? {
                Some(value) => Ok(if name == "or" {
                    optional(Some(value))
                } else {
                    value
                }),
                None => self.evaluate(fallback),
            },
            ("optMap", Some(target), [variable, body]) => {
                let (variable, value) = (identifier(variable)?, held(&self.evaluate(target)?)?);
                value
                    .map(|value| self.with(variable, Ok(value)).evaluate(body))
                    .transpose()
                    .map(optional)
            }
            ("all" | "exists" | "existsOne" | "exists_one", Some(target), [key, value, body]) => {
                let names = (identifier(key)?, identifier(value)?);
                let mut tests =
                    (entries(&self.evaluate(target)?)?.into_iter()).map(|(key, value)| {
                        self.with(names.0, Ok(key))
                            .with(names.1, Ok(value))
                            .test(body)
                    });
                match name.as_str() {
                    "all" => all(tests),
                    "exists" => any(tests),
                    _ => tests
                        .try_fold(0, |sum, test| Ok(sum + usize::from(test?)))
                        .map(|sum| sum == 1),
                }
                .map(Value::Bool)
            }
            (
                _,
                Some(Expression {
                    expr: Expr::Ident(namespace),
                    ..
                }),
                _,
            ) if self.variable(namespace).is_none() => {
                let name = format!("{namespace}.{name}");
                self.function(&name, None, &self.evaluate_all(args)?)
            }
            (_, Some(target), _) => {
                let target = self.evaluate(target)?;
                self.function(name, Some(&target), &self.evaluate_all(args)?)
            }
            (_, None, _) => self.function(name, None, &self.evaluate_all(args)?),
        }
    }

    fn function(&self, name: &str, target: Option<&Value>, arguments: &[Value]) -> Outcome {
        let operands: Vec<_> = target.into_iter().chain(arguments).collect();
        self.meter().spend_on_call(name, &operands)?;

        match target {
            Some(_) => functions::call(name, target, arguments, &self.run.patterns),
            None => operate(name, arguments, &self.run.patterns),
        }
    }

    fn evaluate_all(&self, expressions: &[Expression]) -> Outcome<Vec<Value>> {
        expressions
            .iter()
            .map(|expression| self.evaluate(expression))
            .collect()
    }

    /// A macro with one variable, which the parser has expanded to a loop.
    fn fold(&self, each: &ComprehensionExpr) -> Outcome {
        let range = self.evaluate(&each.iter_range)?;
        let mut result = self.with(&each.accu_var, self.evaluate(&each.accu_init));
        for (key, value) in entries(&range)? {
            if matches!(&result.value, Ok(Value::List(built)) if built.len() > MOST_ITEMS) {
                return Err(Fault::Unknown);
            }
            if !result.test(&each.loop_cond)? {
                break;
            }
            let item = if matches!(range, Value::Map(_)) {
                key
            } else {
                value
            };
            result.value = result
                .with(&each.iter_var, Ok(item))
                .evaluate(&each.loop_step);
        }
        result.evaluate(&each.result)
    }
}

fn operate(name: &str, operands: &[Value], patterns: &Patterns) -> Outcome {
    let [a, b] = operands else {
        return match (name, operands) {
            (op::NEGATE, [Value::Float(number)]) => Ok(Value::Float(-number)),
            (op::NEGATE, [number]) => {
                operate(op::SUBSTRACT, &[Value::Int(0), number.clone()], patterns)
            }
            _ => functions::call(name, None, operands, patterns),
        };
    };
    let order = |wanted: fn(Ordering) -> bool| {
        a.partial_cmp(b)
            .map(|order| wanted(order).into())
            .ok_or_else(|| Fault::of_mismatch(a, b))
    };
    let calculate = |operator: fn(Value, Value) -> Result<Value, ExecutionError>| {
        operator(a.clone(), b.clone()).map_err(|error| match error {
            ExecutionError::DivisionByZero(_) => Fault::Error("division by zero".to_owned()),
            ExecutionError::RemainderByZero(_) => Fault::Error("modulus by zero".to_owned()),
            ExecutionError::Overflow(..) => Fault::Error("integer overflow".to_owned()),
            _ => Fault::of_mismatch(a, b),
        })
    };
    match name {
        op::EQUALS => equal(a, b).map(Value::Bool),
        op::NOT_EQUALS => equal(a, b).map(|truth| (!truth).into()),
        op::LESS => order(Ordering::is_lt),
        op::LESS_EQUALS => order(Ordering::is_le),
        op::GREATER => order(Ordering::is_gt),
        op::GREATER_EQUALS => order(Ordering::is_ge),
        op::ADD => calculate(|a, b| a + b),
        op::SUBSTRACT => calculate(|a, b| a - b),
        op::MULTIPLY => calculate(|a, b| a * b),
        op::DIVIDE => calculate(|a, b| a / b),
        op::MODULO => calculate(|a, b| a % b),
        op::IN => match as_list(b) {
            Some(items) => contains(items, a).map(Value::Bool),
            None => Ok(look_up(b, a)?.is_some().into()),
        },
        op::INDEX => index(a, b),
        op::OPT_INDEX | op::OPT_SELECT => look_up(a, b).map(optional),
        _ => functions::call(name, None, operands, patterns),
    }
}

/// A part that must be there, unless the whole is optional.
fn index(whole: &Value, position: &Value) -> Outcome {
    match look_up(whole, position)? {
        part if as_optional(whole).is_some() => Ok(optional(part)),
        Some(part) => Ok(part),
        None => {
            let fault = if as_list(whole).is_some() {
                MISSING_INDEX
            } else {
                MISSING_KEY
            };
            Err(Fault::Error(format!("{fault}: {}", key(position)?)))
        }
    }
}

fn look_up(whole: &Value, position: &Value) -> Outcome<Option<Value>> {
    if let Some(held) = as_optional(whole) {
        return held.map_or(Ok(None), |whole| look_up(whole, position));
    }
    match (whole, as_list(whole), position) {
        (Value::Map(map), ..) => Ok(map.map.get(&key(position)?).cloned()),
        (_, Some(items), Value::Int(index)) => Ok(usize::try_from(*index)
            .ok()
            .and_then(|index| items.get(index).cloned())),
        _ => Err(Fault::Unknown),
    }
}

/// A map's keys or a list's indexes, each with its value.
fn entries(whole: &Value) -> Outcome<Vec<(Value, Value)>> {
    match (whole, as_list(whole)) {
        (Value::Map(map), _) => Ok(map
            .map
            .iter()
            .map(|(key, value)| (key.into(), value.clone()))
            .collect()),
        (_, Some(items)) => Ok((0..).map(Value::Int).zip(items.iter().cloned()).collect()),
        _ => Err(Fault::Unknown),
    }
}

fn held(optional: &Value) -> Outcome<Option<Value>> {
    as_optional(optional)
        .map(Option::<&Value>::cloned)
        .ok_or(Fault::Unknown)
}

fn key(value: &Value) -> Outcome<Key> {
    value.clone().try_into().or(Err(Fault::Unknown))
}

fn identifier(expression: &Expression) -> Outcome<&str> {
    let Expr::Ident(name) = &expression.expr else {
        return Err(Fault::Unknown);
    };
    Ok(name)
}
