//! Giving each object its `ready_when` and `failed_when`: its own, or its kind's.

use std::collections::HashMap;

use applyd_api::v1::{ApplyError, ErrorKind, ReadinessRule};

use crate::error::{Detail, failure, invalid, shortened};
use crate::item::Item;
use crate::readiness::{Criteria, Expression};

const MOST_RULES: usize = 100;
/// Of all the different expressions of a call. Parsing them is slow.
const MOST_TEXT_BYTES: usize = 64 << 10;

/// An expression that has yet to be compiled, and the first place that has it.
#[derive(Debug)]
pub struct Given {
    /// The expression.
    pub expression: Expression,
    place: String,
}

impl Given {
    /// The error for an expression with this flaw.
    pub fn refusal(&self, flaw: &str) -> ApplyError {
        invalid(shortened(flaw.to_owned())).about(&self.place)
    }
}

/// Sets the criteria of each item. Returns each different expression once.
pub fn assign(rules: &[ReadinessRule], items: &mut [Item]) -> Result<Vec<Given>, ApplyError> {
    check(rules)?;
    let mut expressions = Expressions::default();

    for item in items {
        let rule = rules.iter().find(|it| item.name.kind.is_named(&it.kind));
        let mut expression = |option: &str, own: &str, of_kind: Option<&String>| {
            let text = match (own, of_kind) {
                ("", Some(text)) => text.trim(),
                _ => own,
            };
            expressions.add(text, || format!("{}: {}: {option}", item.origin, item.name))
        };

        let (ready, failed) = rule.map(|it| (&it.ready_when, &it.failed_when)).unzip();
        item.criteria = Criteria {
            ready_when: expression("ready_when", &item.options.ready_when, ready)?,
            failed_when: expression("failed_when", &item.options.failed_when, failed)?,
            must_finish: item.options.run_once,
        };
    }

    // A flaw is found before the day on which the call first has that kind.
    for rule in rules {
        for text in [&rule.ready_when, &rule.failed_when] {
            expressions.add(text.trim(), || rule_name(rule))?;
        }
    }
    Ok(expressions.given)
}

fn check(rules: &[ReadinessRule]) -> Result<(), ApplyError> {
    if rules.len() > MOST_RULES {
        let problem = format!("a call takes at most {MOST_RULES} readiness rules");
        return Err(invalid(problem));
    }

    for rule in rules {
        if rule.kind.is_empty() || rule.kind.contains('/') {
            return Err(invalid("its kind must be KIND or KIND.GROUP").about(rule_name(rule)));
        }
    }
    Ok(())
}

fn rule_name(rule: &ReadinessRule) -> String {
    shortened(format!("the readiness rule for {:?}", rule.kind))
}

#[derive(Default)]
struct Expressions {
    by_text: HashMap<String, Expression>,
    given: Vec<Given>,
    text_bytes: usize,
}

impl Expressions {
    fn add(
        &mut self,
        text: &str,
        place: impl FnOnce() -> String,
    ) -> Result<Option<Expression>, ApplyError> {
        if text.is_empty() {
            return Ok(None);
        }
        if let Some(known) = self.by_text.get(text) {
            return Ok(Some(known.clone()));
        }

        self.text_bytes += text.len();
        if self.text_bytes > MOST_TEXT_BYTES {
            let message = "the different expressions of a call may have 64 KiB together";
            return Err(failure(ErrorKind::TooLarge, message).about(place()));
        }

        let expression = Expression::new(text);
        self.by_text.insert(text.to_owned(), expression.clone());
        self.given.push(Given {
            expression: expression.clone(),
            place: place(),
        });
        Ok(Some(expression))
    }
}
