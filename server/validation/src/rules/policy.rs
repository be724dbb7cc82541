//! The expressions of admission policies and match conditions, over objects that have no schema here.

use std::collections::HashMap;

use applyd_merge::{Schema, Source};
use kube_cel::cel::Value;
use serde_json::Value as Json;

use super::{
    cost::Halt,
    evaluate::{Run, Scope},
    names::undefined_among,
    scalars::{Declared, scalar_type},
    source::{expression, syntax_error},
    stack,
    value::{Extra, Fault, Outcome, from_json},
};
use crate::stop::Stop;

/// What expressions can read.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// Such as `object`, each with its value.
    pub inputs: &'a [(&'a str, &'a Json)],
    /// The fields of `variables`, each with its expression, which may read those before it.
    pub variables: &'a [(&'a str, &'a str)],
}

/// What an expression comes to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// A boolean.
    Truth(bool),
    /// A string.
    Text(String),
    /// It fails on the API server too. The error can quote an input.
    Failed(String),
    /// It needs something that is not known to work here, such as `authorizer`.
    Unknown,
}

/// One answer for each expression, all within the cost limit of one object.
pub fn ask(question: Question, expressions: &[&str], stop: &Stop) -> Vec<Answer> {
    let answer_all = || {
        let run = Run::new(stop);
        let scope = Scope::new(&run, "", Value::Null);
        with_inputs(&scope, question, expressions)
    };

    stack::deep(answer_all).unwrap_or_else(|| vec![Answer::Unknown; expressions.len()])
}

/// Checks expressions as the API server compiles them: their syntax, their names, and the types that show at a glance.
pub struct Compiler<'a> {
    names: &'a [&'a str],
    variables: Declared<'a>,
}

impl<'a> Compiler<'a> {
    /// For expressions that may read these names.
    pub fn new(names: &'a [&'a str]) -> Self {
        Self {
            names,
            variables: Declared::new(),
        }
    }

    /// Adds a field to `variables`. Answers with what is wrong with its expression.
    pub fn declare(&mut self, name: &'a str, text: &str) -> Option<String> {
        let compiled = self.compile(text);
        self.variables
            .insert(name, compiled.clone().unwrap_or_default());
        compiled.err()
    }

    /// What is wrong with an expression that is to be a `bool` or a `string`.
    pub fn flaw(&self, text: &str, wanted: &str) -> Option<String> {
        match self.compile(text) {
            Ok(found) => found
                .filter(|it| *it != wanted)
                .map(|it| format!("its type is {it}, and not {wanted}")),
            Err(flaw) => Some(flaw),
        }
    }

    fn compile(&self, text: &str) -> Result<Option<&'static str>, String> {
        let compile = || {
            let source = Source::new(text);
            let Some(parsed) = expression(&source) else {
                return syntax_error(&source).map_or(Ok(None), |it| Err(it.to_owned()));
            };

            undefined_among(parsed, self.names)
                .map_or_else(|| scalar_type(parsed, &self.variables), Err)
        };

        stack::deep(compile).unwrap_or(Ok(None))
    }
}

fn with_inputs(scope: &Scope, question: Question, expressions: &[&str]) -> Vec<Answer> {
    if let Some(((name, input), inputs)) = question.inputs.split_first() {
        let scope = scope.with(name, Ok(from_json(Schema::untyped().root(), input)));
        return with_inputs(&scope, Question { inputs, ..question }, expressions);
    }

    // The server computes a variable when it is read. One that fails is left out, so that it fails then.
    let mut variables = HashMap::<String, Value>::new();
    for (name, text) in question.variables {
        let value = match evaluate(&scope.with("variables", Ok(variables.clone().into())), text) {
            Ok(value) => value,
            Err(Fault::Unknown) => Extra::Unread.into(),
            Err(_) => continue,
        };
        variables.insert((*name).to_owned(), value);
    }

    let scope = scope.with("variables", Ok(variables.into()));
    let answer = |text: &&str| match evaluate(&scope, text) {
        _ if let Some(halt) = scope.meter().halt() => Answer::Failed(match halt {
            Halt::Stopped => "it was interrupted".to_owned(),
            _ => "it costs too much".to_owned(),
        }),
        Ok(Value::Bool(truth)) => Answer::Truth(truth),
        Ok(Value::String(text)) => Answer::Text(text.to_string()),
        Err(Fault::Error(error)) => Answer::Failed(error),
        Err(Fault::NoOverload) => Answer::Failed("an operand has the wrong type".to_owned()),
        Ok(_) | Err(Fault::Unknown) => Answer::Unknown,
    };
    expressions.iter().map(answer).collect()
}

fn evaluate(scope: &Scope, text: &str) -> Outcome {
    scope.meter().begin_rule();
    scope.evaluate(expression(&Source::new(text)).ok_or(Fault::Unknown)?)
}
