//! The one text form of paths, in which everything that prints also parses.

use std::{fmt, str::FromStr};

use serde_json::Value;

use super::{Path, Step};

/// More than any object may nest, and few enough to recurse over.
const MAX_STEPS: usize = 256;

/// Text that is not a path.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected} at character {position} of the path")]
pub struct PathError {
    expected: &'static str,
    position: usize,
}

fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

fn needs_quotes(name: &str) -> bool {
    name.is_empty() || !name.chars().all(is_plain)
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(name) if needs_quotes(name) => {
                write!(f, "[{}]", Value::from(name.as_str()))
            }
            Self::Field(name) => write!(f, ".{name}"),
            Self::Key(key) => {
                for (position, (name, value)) in key.iter().enumerate() {
                    f.write_str(if position == 0 { "[" } else { "," })?;
                    if needs_quotes(name) {
                        write!(f, "{}={value}", Value::from(name.as_str()))?;
                    } else {
                        write!(f, "{name}={value}")?;
                    }
                }
                f.write_str("]")
            }
            Self::Member(value) => write!(f, "[={value}]"),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::AnyItem => f.write_str("[*]"),
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str(".");
        }
        self.0.iter().try_for_each(|step| step.fmt(f))
    }
}

impl FromStr for Path {
    type Err = PathError;

    /// The leading dot is optional, and space around the path is ignored.
    fn from_str(text: &str) -> Result<Self, PathError> {
        let text = text.trim();
        if text == "." {
            return Ok(Self::default());
        }
        let mut parser = Parser { text, rest: text };
        let mut steps = Vec::new();
        while steps.is_empty() || !parser.rest.is_empty() {
            if steps.len() == MAX_STEPS {
                return Err(parser.expected("the end, after 256 steps,"));
            }
            steps.push(if parser.eat('[') {
                parser.bracketed()?
            } else if parser.eat('.') || steps.is_empty() {
                Step::field(parser.plain_name()?)
            } else {
                return Err(parser.expected(r#"`.` or `[` (write an unusual name as ["a.io/b"])"#));
            });
        }
        Ok(Self(steps))
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn expected(&self, expected: &'static str) -> PathError {
        PathError {
            expected,
            position: self.text.chars().count() - self.rest.chars().count() + 1,
        }
    }

    fn eat(&mut self, character: char) -> bool {
        self.rest
            .strip_prefix(character)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn require(&mut self, character: char, expected: &'static str) -> Result<(), PathError> {
        if self.eat(character) {
            Ok(())
        } else {
            Err(self.expected(expected))
        }
    }

    fn plain_name(&mut self) -> Result<&'a str, PathError> {
        let rest = self.rest.trim_start_matches(is_plain);
        let name = self.rest.strip_suffix(rest).filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| self.expected("a field name"))?;
        self.rest = rest;
        Ok(name)
    }

    fn json<T: serde::de::DeserializeOwned>(&mut self) -> Result<T, PathError> {
        let mut values = serde_json::Deserializer::from_str(self.rest).into_iter();
        let value = values.next().and_then(Result::ok);
        let (value, rest) = value
            .zip(self.rest.get(values.byte_offset()..))
            .ok_or_else(|| self.expected("a number, or text in double quotes,"))?;
        self.rest = rest;
        Ok(value)
    }

    fn key_name(&mut self) -> Result<String, PathError> {
        self.rest = self.rest.trim_start();
        if self.rest.starts_with('"') {
            self.json()
        } else {
            self.plain_name().map(str::to_owned)
        }
    }

    /// What follows a `[`, up to and including its `]`.
    fn bracketed(&mut self) -> Result<Step, PathError> {
        let step = if self.eat('*') {
            Step::AnyItem
        } else if self.eat('=') {
            Step::Member(self.json()?)
        } else {
            let quoted = self.rest.trim_start().starts_with('"');
            let name = self.key_name()?;
            if self.eat('=') {
                self.key(name)?
            } else if quoted {
                Step::Field(name)
            } else {
                Step::Index(
                    name.parse()
                        .map_err(|_| self.expected("`=`, or double quotes around the name,"))?,
                )
            }
        };
        self.require(']', "`]`")?;
        Ok(step)
    }

    fn key(&mut self, first_name: String) -> Result<Step, PathError> {
        let mut key = vec![(first_name, self.json()?)];
        while self.eat(',') {
            let name = self.key_name()?;
            self.require('=', "`=`")?;
            key.push((name, self.json()?));
        }

        key.sort_by(|a, b| a.0.cmp(&b.0));
        key.dedup();

        // No item has two values in one field, so such a rule would do nothing.
        if !key.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(self.expected("one value for each field of the key,"));
        }
        Ok(Step::Key(key))
    }
}
