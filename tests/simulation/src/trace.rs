//! What happened in a run, for people.

use std::fmt::Display;
use std::time::Duration;

use serde_json::Value;

use crate::api::{Object, SET_LABEL};
use crate::clock;
use crate::model::{Change, Model};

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

/// What applyd names by a hash goes by its role.
pub fn short(name: &str) -> &str {
    match name.strip_prefix("applyd-") {
        Some(rest) if rest.starts_with("recreate-") => "record",
        Some(rest) if rest.starts_with("run-") => "runs",
        Some(rest) if rest.ends_with("-release") => "release",
        Some(rest) if rest.ends_with("-copy") => "copy",
        Some(_) => "parent",
        None => name,
    }
}

/// One line on who changed what, and what it is like now.
pub fn describe(model: &Model, change: &Change) -> String {
    let object = change.object();
    let verb = match (&change.old, &change.new) {
        (None, _) => "creates",
        (_, None) => "removes",
        _ if change.deleted().is_some() => "deletes",
        _ => "updates",
    };
    let (name, uid) = (object.name(), object.uid());
    let version = object.text("/metadata/resourceVersion");

    let mut text = format!("  {} {verb} {}#{uid:.4}", change.author, short(name));
    if change.new.is_none() {
        return text;
    }

    let mut add = |word: std::fmt::Arguments| text += &format!(" {word}");
    add(format_args!("v{version}"));
    if let Some(member) = change.member {
        add(format_args!("{}", member.value_in(object)));
        if let Some(kept) = member.kept_in(object) {
            add(format_args!("kept={kept}"));
        }
    }
    if object.size() > 0 {
        add(format_args!("{}Gi", object.size()));
    }
    if object.text("/kind") == "Job" {
        add(format_args!("{}", describe_job(object)));
    }
    if object.is_release() {
        add(format_args!(
            "{:.4} {}",
            object.text("/data/revision"),
            object.text("/data/hooks")
        ));
    }
    if let Some(seen) = object["status"]["observedGeneration"].as_i64() {
        add(format_args!("observed={seen}/{}", object.generation()));
    }
    for owner in object.owners() {
        match model.owners.iter().position(|it| it.uid == owner) {
            Some(index) => add(format_args!("->shop{index}")),
            None if owner == uid => add(format_args!("->itself")),
            None => add(format_args!("->#{owner:.4}")),
        }
    }
    if let Some(set) = object.label(SET_LABEL) {
        add(format_args!(
            "in-{:.4}",
            set.trim_start_matches("applyset-")
        ));
    }
    if object.is_provisional() {
        add(format_args!("recreating"));
    }
    if let Some(kinds) = object.annotation("applyset.kubernetes.io/contains-group-kinds") {
        add(format_args!("[{kinds}]{}", describe_lease(object)));
    }
    for finalizer in object.items("/metadata/finalizers") {
        add(format_args!("!{}", finalizer.text("")));
    }
    text
}

fn describe_job(job: &Value) -> &str {
    match job.items("/status/conditions") {
        [.., last] => last.text("/type"),
        [] if job.has_started() => "running",
        [] if job["spec"]["suspend"] == true => "suspended",
        [] => "due",
    }
}

fn describe_lease(parent: &Value) -> String {
    let lease: Value = serde_json::from_str(parent.text("/data/lease")).unwrap_or_default();
    let fields = ["expires", "settles", "deleting", "copied", "finalizing"];

    let present = fields.into_iter().filter(|it| !lease[it].is_null());
    present.map(|it| format!(" {it}")).collect()
}
