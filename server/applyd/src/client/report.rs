//! The events of a call as text: each object's result, with its details below it.

use std::collections::{HashMap, HashSet};

use anstyle::Style;
use applyd_api::v1::apply_response::Event;
use applyd_api::v1::{
    Basis, ErrorKind, ObjectRef, ObjectResult, Progress, Readiness, ReadyState, ResultAction,
    Summary,
};

use super::call::{Call, Verb};
use super::details;
use super::terminal::{BOLD, DIM, GREEN, Line, PLAIN, RED, Terminal, YELLOW};

pub struct Report {
    call: Call,
    /// Events of different objects interleave, so each object's are held back until its result.
    held: HashMap<Identity, Details>,
    planned: usize,
    finished: usize,
    awaited: HashSet<Identity>,
}

/// An object's reference without its uid and version, which differ between its events.
type Identity = [String; 4];

fn identity(object: Option<&ObjectRef>) -> Identity {
    let ObjectRef {
        api_version,
        kind,
        namespace,
        name,
        ..
    } = object.cloned().unwrap_or_default();
    [api_version, kind, namespace, name]
}

#[derive(Default)]
struct Details {
    /// Conflicts and drift.
    remarks: Vec<Line>,
    changes: Vec<Line>,
    /// The changes are a unified diff, which names its object itself.
    unified: bool,
}

impl Report {
    pub fn new(call: Call) -> Self {
        Self {
            call,
            held: HashMap::new(),
            planned: 0,
            finished: 0,
            awaited: HashSet::new(),
        }
    }

    pub fn show(&mut self, event: Event, terminal: &mut Terminal) {
        match event {
            Event::Plan(plan) => self.planned = plan.objects.len(),
            Event::Conflict(conflict) => self
                .hold(conflict.object.as_ref())
                .remarks
                .push(details::conflict(&conflict)),
            Event::Drift(drift) => self
                .hold(drift.object.as_ref())
                .remarks
                .extend(details::drift(&drift)),
            Event::Diff(diff) => {
                let held = self.hold(diff.object.as_ref());
                held.changes.extend(details::diff(&diff));
                held.unified = !diff.unified.is_empty();
            }
            Event::Result(result) => self.result(&result, terminal),
            Event::Progress(progress) => self.progress(progress, terminal),
            Event::Summary(summary) => return self.summary(&summary, terminal),
        }
        if self.finished >= self.planned && !self.awaited.is_empty() {
            terminal.show_progress(
                "waiting",
                self.planned.saturating_sub(self.awaited.len()),
                self.planned,
            );
        } else {
            let activity = match self.call.verb {
                Verb::Apply => "applying",
                Verb::Diff => "comparing",
                Verb::Delete => "deleting",
            };
            terminal.show_progress(activity, self.finished, self.planned.max(self.finished));
        }
    }

    fn hold(&mut self, object: Option<&ObjectRef>) -> &mut Details {
        self.held.entry(identity(object)).or_default()
    }

    fn result(&mut self, result: &ObjectResult, terminal: &mut Terminal) {
        self.finished += 1;
        let identity = identity(result.object.as_ref());
        let details = self.held.remove(&identity).unwrap_or_default();
        let pending = match self.call.verb {
            Verb::Delete => result.action() == ResultAction::Deleted,
            _ if result.action() == ResultAction::Waiting => false,
            _ => result.readiness.as_ref().is_some_and(is_pending),
        };
        if self.call.waits && pending {
            self.awaited.insert(identity);
        }
        if self.call.verb == Verb::Diff {
            self.difference(result, details, terminal);
        } else {
            terminal.print(
                [self.headline(result)]
                    .into_iter()
                    .chain(details.remarks)
                    .chain(details.changes),
            );
        }
        let object = result.object.clone().unwrap_or_default().to_string();
        for warning in &result.warnings {
            terminal.warning(&about(&object, warning));
        }
        if let Some(error) = &result.error {
            let flags =
                (error.kind() == ErrorKind::Conflict).then_some("--force-conflicts, --yield-field");
            terminal.error(&about(&object, &error.message), flags);
        }
    }

    /// The standard output of `diff` holds differences and nothing else.
    fn difference(&self, result: &ObjectResult, details: Details, terminal: &mut Terminal) {
        if !details.remarks.is_empty() {
            terminal.remark(
                [name(result.object.as_ref())]
                    .into_iter()
                    .chain(details.remarks),
            );
        }
        let recreated = result.action() == ResultAction::Recreated;
        if details.unified && !recreated {
            if result.action() == ResultAction::Waiting {
                terminal.remark([self.headline(result)]);
            }
            terminal.print(details.changes);
        } else if !details.changes.is_empty() || self.call.changes_object(result) {
            terminal.print([self.headline(result)].into_iter().chain(details.changes));
        }
    }

    fn headline(&self, result: &ObjectResult) -> Line {
        let (style, word) = self.action(result.action());
        let mut line = name(result.object.as_ref());
        if !result.subresource.is_empty() {
            line = line.then(PLAIN, format_args!(" {}", result.subresource));
        }
        line = line.then(PLAIN, " ").then(style, word);
        line = match result.basis() {
            Basis::Simulated => line.then(DIM, " (dry run, simulated)"),
            _ => self.mark_dry_run(line),
        };

        match &result.readiness {
            Some(Readiness { reason, .. }) if result.action() == ResultAction::Waiting => {
                line.then(DIM, format_args!(": {reason}"))
            }
            _ => line,
        }
    }

    fn progress(&mut self, progress: Progress, terminal: &mut Terminal) {
        let readiness = progress.readiness.unwrap_or_default();
        if !is_pending(&readiness) {
            self.awaited.remove(&identity(progress.object.as_ref()));
        }
        let (style, word) = match readiness.state() {
            ReadyState::Ready => (GREEN, "ready"),
            ReadyState::Failed => (RED, "failed"),
            ReadyState::Terminating => (YELLOW, "terminating"),
            ReadyState::Gone => (PLAIN, "gone"),
            ReadyState::InProgress | ReadyState::Unspecified => (YELLOW, "in progress"),
        };
        let line = name(progress.object.as_ref())
            .then(PLAIN, " ")
            .then(style, word);
        terminal.print([match (readiness.state(), readiness.reason.as_str()) {
            (ReadyState::Gone, _) | (_, "") => line,
            (_, reason) => line.then(DIM, format_args!(": {reason}")),
        }]);
    }

    fn summary(&self, summary: &Summary, terminal: &mut Terminal) {
        terminal.hide_progress();
        for warning in &summary.warnings {
            terminal.warning(warning);
        }

        if self.call.verb == Verb::Diff || self.finished < 2 {
            return;
        }
        let counts = [
            (summary.created, ResultAction::Created),
            (summary.configured, ResultAction::Configured),
            (summary.recreated, ResultAction::Recreated),
            (summary.deleted, ResultAction::Deleted),
            (summary.unchanged, ResultAction::Unchanged),
            (summary.waiting, ResultAction::Waiting),
            (summary.skipped, ResultAction::Skipped),
            (summary.failed, ResultAction::Failed),
        ];
        let counts = counts.into_iter().filter(|(count, _)| *count > 0);
        let counts: Vec<_> = counts
            .map(|(count, done)| format!("{count} {}", self.action(done).1))
            .collect();
        terminal.print([self.mark_dry_run(Line::new(BOLD, counts.join(", ")))]);
    }

    fn action(&self, action: ResultAction) -> (Style, &'static str) {
        let deleting = self.call.verb == Verb::Delete;
        match action {
            ResultAction::Created => (GREEN, "created"),
            ResultAction::Configured => (YELLOW, "configured"),
            ResultAction::Unchanged => (DIM, if deleting { "absent" } else { "unchanged" }),
            ResultAction::Recreated => (YELLOW, "recreated"),
            ResultAction::Deleted => (RED, if deleting { "deleted" } else { "pruned" }),
            ResultAction::Skipped => (YELLOW, "skipped"),
            ResultAction::Waiting => (YELLOW, "waiting"),
            ResultAction::Failed => (RED.bold(), "failed"),
            ResultAction::Unspecified => (PLAIN, "done"),
        }
    }

    fn mark_dry_run(&self, line: Line) -> Line {
        if self.call.dry_run {
            line.then(DIM, " (dry run)")
        } else {
            line
        }
    }
}

fn is_pending(readiness: &Readiness) -> bool {
    matches!(
        readiness.state(),
        ReadyState::InProgress | ReadyState::Terminating
    )
}

fn name(object: Option<&ObjectRef>) -> Line {
    Line::new(BOLD, object.cloned().unwrap_or_default())
}

/// Standard error may be read on its own, so each of its lines names the object.
fn about(object: &str, message: &str) -> String {
    if message.contains(object) {
        message.to_owned()
    } else {
        format!("{object}: {message}")
    }
}
