//! What happened in a run, for people.

use std::fmt::Display;
use std::time::Duration;

use crate::clock;

const SHORT_LINES: usize = 60;

#[derive(Default)]
pub struct Trace {
    lines: Vec<Line>,
}

struct Line {
    time: Duration,
    text: String,
    is_detail: bool,
}

impl Trace {
    pub fn note(&mut self, text: impl Display) {
        self.push(text.to_string(), false);
    }

    /// A line that the short trace leaves out.
    pub fn detail(&mut self, text: impl Display) {
        self.push(text.to_string(), true);
    }

    pub fn whole(&self) -> String {
        self.lines.iter().map(Line::print).collect()
    }

    /// The scenario, and the last lines that are not details.
    pub fn short(&self) -> String {
        let mut lines: Vec<_> = self.lines.iter().filter(|it| !it.is_detail).collect();
        if lines.len() > SHORT_LINES {
            lines.drain(1..=lines.len() - SHORT_LINES);
        }

        lines.into_iter().map(Line::print).collect()
    }

    fn push(&mut self, text: String, is_detail: bool) {
        self.lines.push(Line {
            time: clock::elapsed(),
            text,
            is_detail,
        });
    }
}

impl Line {
    fn print(&self) -> String {
        let mark = if self.is_detail { '.' } else { ' ' };
        format!("{:8.3} {mark} {}\n", self.time.as_secs_f64(), self.text)
    }
}
