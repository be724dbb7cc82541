//! What a reply says in its `Warning` headers.

use std::cell::RefCell;
use std::fmt::Display;

const MOST_WARNINGS: usize = 32;

#[derive(Default)]
pub struct Warnings(RefCell<Vec<String>>);

impl Warnings {
    /// A write that is tried again says the same again, so repeats are dropped.
    pub fn add(&self, warning: impl Display) {
        let (mut all, warning) = (self.0.borrow_mut(), warning.to_string());

        if all.len() < MOST_WARNINGS && !all.contains(&warning) {
            all.push(warning);
        }
    }

    /// The real server would do more with this request than the fake has.
    pub fn left_out(&self, what: impl Display) {
        self.add(format!("applyd's fake API server {what}"));
    }

    pub fn into_texts(self) -> Vec<String> {
        self.0.into_inner()
    }
}
