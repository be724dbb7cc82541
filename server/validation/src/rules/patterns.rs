//! The regular expressions that rules have used.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use regex::Regex;

use crate::pattern::compile;

/// A rule can take its patterns from the object, so there is no end to them.
const MOST_KEPT: usize = 32;

/// Compiles a pattern once for an object, and not for each of its items.
#[derive(Default)]
pub(super) struct Patterns(RefCell<HashMap<String, Option<Rc<Regex>>>>);

impl Patterns {
    /// `None` if it cannot be run here.
    pub fn get(&self, source: &str) -> Option<Rc<Regex>> {
        let mut kept = self.0.borrow_mut();
        if let Some(regex) = kept.get(source) {
            return regex.clone();
        }

        if kept.len() == MOST_KEPT {
            kept.clear();
        }
        let regex = compile(source).map(Rc::new);
        kept.insert(source.to_owned(), regex.clone());
        regex
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_compiled_once() {
        let patterns = Patterns::default();
        let [first, other, again] = ["a+", "b+", "a+"].map(|it| patterns.get(it).unwrap());

        assert!(Rc::ptr_eq(&first, &again) && !Rc::ptr_eq(&first, &other));
    }
}
