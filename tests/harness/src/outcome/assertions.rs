//! Assertions that can be chained, and that print the whole outcome when they fail.

use std::fmt::Debug;

use applyd_api::v1::{Basis, ErrorKind, ReadyState, ResultAction};

use super::{Event, Outcome, short_name, transcript};

impl Outcome {
    /// The results are exactly these, in any order.
    #[track_caller]
    pub fn has_actions(&self, expected: &[(&str, ResultAction)]) -> &Self {
        let line = |name: &str, action: ResultAction| format!("{name} {action:?}");
        let found = self.results().map(|it| {
            line(
                &it.object.as_ref().map(short_name).unwrap_or_default(),
                it.action(),
            )
        });
        self.same_set(
            "results",
            found,
            expected.iter().map(|&(name, action)| line(name, action)),
        )
    }

    /// The only result has this action.
    #[track_caller]
    pub fn is(&self, action: ResultAction) -> &Self {
        self.same("action", self.result().action(), action)
    }

    /// Every result has this basis.
    #[track_caller]
    pub fn has_basis(&self, basis: Basis) -> &Self {
        let mut found: Vec<_> = self.results().map(|result| result.basis()).collect();
        found.dedup();
        self.same("basis", found, vec![basis])
    }

    /// The only result has this readiness.
    #[track_caller]
    pub fn has_readiness(&self, state: ReadyState) -> &Self {
        self.same(
            "readiness",
            self.result().readiness.as_ref().map(|found| found.state()),
            Some(state),
        )
    }

    /// The last Progress event has this state.
    #[track_caller]
    pub fn has_progressed_to(&self, state: ReadyState) -> &Self {
        let last = self.events.iter().rev().find_map(|event| match event {
            Event::Progress(progress) => progress.readiness.as_ref().map(|found| found.state()),
            _ => None,
        });
        self.same("last progress", last, Some(state))
    }

    /// The changes are exactly these, in any order, each spelled as in the transcript:
    /// `.spec.replicas: 4 -> 1`, `+ .data.size: "2"`, `- .data.retired: "1"` or `.list: reordered`.
    #[track_caller]
    pub fn has_changes(&self, expected: &[&str]) -> &Self {
        self.same_set("changes", self.changes(), expected)
    }

    /// Some change starts with this text.
    #[track_caller]
    pub fn has_change(&self, start: &str) -> &Self {
        assert!(
            self.changes().iter().any(|it| it.starts_with(start)),
            "no change starts with {start}:\n{self}"
        );
        self
    }

    /// Every change, spelled as in the transcript.
    pub fn changes(&self) -> Vec<String> {
        self.diffs()
            .flat_map(|diff| &diff.changes)
            .map(transcript::change)
            .collect()
    }

    /// The conflicts are exactly these, each spelled as `Blocked .spec.replicas: 6 -> 4, of hpa (Update of scale)`.
    #[track_caller]
    pub fn has_conflicts(&self, expected: &[&str]) -> &Self {
        self.same_set(
            "conflicts",
            self.conflicts().map(transcript::conflict),
            expected,
        )
    }

    /// The drifted fields are exactly these, each spelled as `.data.extra, of person (Update)`.
    #[track_caller]
    pub fn has_drift(&self, expected: &[&str]) -> &Self {
        let fields = self.events.iter().flat_map(|event| match event {
            Event::Drift(drift) => drift.fields.as_slice(),
            _ => &[],
        });
        self.same_set("drift", fields.map(transcript::owned), expected)
    }

    /// Some warning holds these words.
    #[track_caller]
    pub fn warns(&self, words: &str) -> &Self {
        let mut warnings = self.results().flat_map(|result| &result.warnings);
        assert!(
            warnings.any(|warning| holds(warning, words)),
            "no warning says {words:?}:\n{self}"
        );
        self
    }

    /// No result has a warning.
    #[track_caller]
    pub fn has_no_warnings(&self) -> &Self {
        self.same_set(
            "warnings",
            self.results().flat_map(|result| &result.warnings),
            [""; 0],
        )
    }

    /// The error has this kind.
    #[track_caller]
    pub fn has_error(&self, kind: ErrorKind) -> &Self {
        self.same("error", self.error().kind(), kind)
    }

    /// The error's paths are exactly these.
    #[track_caller]
    pub fn at(&self, paths: &[&str]) -> &Self {
        self.same_set("paths", &self.error().paths, paths)
    }

    /// The error's message holds these words, in any case.
    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(
            holds(&self.error().message, words),
            "the error should say {words:?}:\n{self}"
        );
        self
    }

    /// The error is retryable.
    #[track_caller]
    pub fn is_retryable(&self) -> &Self {
        self.same("retryable", self.error().retryable, true)
    }

    /// The error is not retryable.
    #[track_caller]
    pub fn is_final(&self) -> &Self {
        self.same("retryable", self.error().retryable, false)
    }

    /// The Summary is ready.
    #[track_caller]
    pub fn is_ready(&self) -> &Self {
        self.same("readiness", self.summary().ready, true)
    }

    /// The Summary is not ready, and says why and when to call again.
    #[track_caller]
    pub fn is_pending(&self) -> &Self {
        let summary = self.summary();
        self.same("readiness", summary.ready, false);
        assert!(
            !summary.not_ready_reason.is_empty() && summary.retry_after.is_some(),
            "the Summary should say why, and when to call again:\n{self}"
        );
        self
    }

    /// The only result is WAITING, for a reason with these words.
    #[track_caller]
    pub fn waits_for(&self, words: &str) -> &Self {
        self.same("action", self.result().action(), ResultAction::Waiting);
        self.is_not_ready_because(words)
    }

    /// The reason in the only result's readiness has these words.
    #[track_caller]
    pub fn is_not_ready_because(&self, words: &str) -> &Self {
        let reason = self.result().readiness.clone().unwrap_or_default().reason;
        assert!(
            holds(&reason, words),
            "the reason should say {words:?}:\n{self}"
        );
        self
    }

    /// The Summary's condition has this reason, and a message with these words.
    #[track_caller]
    pub fn has_condition(&self, reason: &str, words: &str) -> &Self {
        let condition = self.summary().condition.clone().unwrap_or_default();
        assert!(
            condition.r#type == "Ready"
                && condition.reason == reason
                && condition.message.contains(words),
            "the condition should be {reason} and say {words:?}, not {condition:?}:\n{self}"
        );
        self
    }

    /// No event and no part of the status holds this text.
    #[track_caller]
    pub fn hides(&self, text: &str) -> &Self {
        assert!(
            !format!("{self:?}").contains(text),
            "{text:?} should not appear in:\n{self:#?}"
        );
        self
    }

    #[track_caller]
    fn same<T: PartialEq + Debug>(&self, what: &str, found: T, expected: T) -> &Self {
        assert!(
            found == expected,
            "wrong {what}\n   found: {found:?}\nexpected: {expected:?}\nin:\n{self}"
        );
        self
    }

    #[track_caller]
    fn same_set(
        &self,
        what: &str,
        found: impl IntoIterator<Item: ToString>,
        expected: impl IntoIterator<Item: ToString>,
    ) -> &Self {
        let (found, expected) = (sorted_lines(found), sorted_lines(expected));
        assert!(
            found == expected,
            "wrong {what}\nfound:\n{found}expected:\n{expected}in:\n{self}"
        );
        self
    }
}

fn sorted_lines(items: impl IntoIterator<Item: ToString>) -> String {
    let mut lines: Vec<_> = items
        .into_iter()
        .map(|item| format!("  {}\n", item.to_string()))
        .collect();
    lines.sort();
    lines.concat()
}

fn holds(text: &str, words: &str) -> bool {
    text.to_lowercase().contains(&words.to_lowercase())
}
