//! Giving each object its `ready_when` and `failed_when`: its own, or its kind's.

use std::collections::{HashMap, HashSet};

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
        let (ready_when, failed_when) = match rule_for(item, rules) {
            Some(rule) => (rule.ready_when.trim(), rule.failed_when.trim()),
            None => (&*item.options.ready_when, &*item.options.failed_when),
        };
        let place = |option: &str| format!("{}: {}: {option}", item.origin, item.name);

        item.criteria = Criteria {
            ready_when: expressions.add(ready_when, || place("ready_when"))?,
            failed_when: expressions.add(failed_when, || place("failed_when"))?,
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

fn rule_for<'a>(item: &Item, rules: &'a [ReadinessRule]) -> Option<&'a ReadinessRule> {
    let has_its_own = !item.options.ready_when.is_empty() || !item.options.failed_when.is_empty();
    // A hook that counted as done too early would be deleted while it runs.
    let runs_as_hook = item.hook.is_some() && item.name.kind.finishes();
    if has_its_own || runs_as_hook {
        return None;
    }

    let fitting = rules.iter().filter(|it| item.name.kind.is_named(&it.kind));
    fitting.max_by_key(|rule| rule.kind.contains('.'))
}

fn check(rules: &[ReadinessRule]) -> Result<(), ApplyError> {
    if rules.len() > MOST_RULES {
        let problem = format!("a call takes at most {MOST_RULES} readiness rules");
        return Err(invalid(problem));
    }

    let mut kinds = HashSet::new();
    for rule in rules {
        if rule.kind.is_empty() || rule.kind.contains('/') {
            return Err(invalid("its kind must be KIND or KIND.GROUP").about(rule_name(rule)));
        }
        if !kinds.insert(rule.kind.to_ascii_lowercase()) {
            return Err(invalid("it is given twice").about(rule_name(rule)));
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
