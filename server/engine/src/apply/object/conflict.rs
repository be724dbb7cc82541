//! Conflicts: reading them from the server's refusal, and settling each by rule.

use std::collections::{HashMap, HashSet};

use applyd_api::v1::{ApplyError, ErrorKind, FieldPolicy, Resolution};
use applyd_merge::{Manager, Operation, Path};
use serde_json::Value;

use super::{
    Work,
    attempt::{Attempt, Guard, Outcome, Setback},
    judge::{Judge, Verdict},
};
use crate::{
    cluster::{Cause, Refusal, quoted_prefix},
    failure::{Detail, failure, listed},
    object::{Object, Owners, api_manager},
    report::Conflict,
};

/// How often a conflict that the live object does not bear out leads to a new read.
const REREADS: usize = 3;

impl Attempt {
    /// Submits the body, settles its conflicts, and submits it again.
    ///
    /// Even a forced apply goes unforced first: only a refusal says what would be taken, and from whom.
    pub async fn negotiate(&mut self, judge: Judge<'_>) -> Result<Outcome, Setback> {
        loop {
            match self.submit(judge).await? {
                Verdict::Applied(outcome) => return Ok(outcome),
                Verdict::Conflicts(conflicts) => self.settle(conflicts)?,
            }
        }
    }

    /// Yields fields or turns on force, so that each round gets further than the last.
    fn settle(&mut self, found: Vec<(Manager, Path)>) -> Result<(), Setback> {
        let work = &self.work;
        let [live, body] = [self.live.as_ref().unwrap_or(&Value::Null), &self.body]
            .map(|it| work.schema.finder(it));
        let mut conflicts: Vec<Conflict> = found
            .into_iter()
            .map(|(manager, path)| Conflict {
                live: live.get(&path).cloned(),
                wanted: body.get(&path).cloned(),
                resolution: if self.force {
                    Resolution::Blocked
                } else {
                    work.resolution(&path)
                },
                manager,
                path,
            })
            .collect();
        for conflict in conflicts
            .iter_mut()
            .filter(|conflict| conflict.wanted.is_none())
        {
            // There is nothing in the body to leave out.
            if conflict.resolution == Resolution::Yielded {
                conflict.resolution = Resolution::Blocked;
            }
        }
        if conflicts
            .iter()
            .any(|conflict| conflict.resolution == Resolution::Blocked)
        {
            conflicts.retain(|conflict| conflict.resolution == Resolution::Blocked);
            self.conflicts = conflicts;
            return Err(blocked(&self.conflicts).into());
        }
        for conflict in &conflicts {
            let guard = match conflict.resolution {
                Resolution::Forced => {
                    self.force = true;
                    // Force takes whatever conflicts when it arrives, which a rule may forbid.
                    let has_exceptions = work.rules.paths_with(FieldPolicy::Yield).next().is_some();
                    if work.call.force && !has_exceptions {
                        Guard::None
                    } else {
                        Guard::Version
                    }
                }
                _ => Guard::Uid,
            };
            self.guard = self.guard.max(guard);
        }
        let yielded = conflicts
            .iter()
            .filter(|conflict| conflict.resolution == Resolution::Yielded);
        work.schema.omit(
            &mut self.body,
            yielded.map(|conflict| conflict.path.clone()),
        );
        self.conflicts.append(&mut conflicts);
        Ok(())
    }

    /// The server's spelling of a path is ambiguous, so it is matched against the paths that we sent.
    pub fn read_conflicts(&self, refusal: &Refusal) -> Result<Vec<(Manager, Path)>, Setback> {
        let schema = &self.work.schema;
        let owners = self.live.as_ref().map(Object::owners).unwrap_or_default();
        let mut spelt: HashMap<String, Vec<Path>> = HashMap::new();
        for path in schema
            .field_set(&self.body)
            .union(&owners.fields_beside(&self.work.manager))
            .paths()
        {
            spelt.entry(path.server_spelling()).or_default().push(path);
        }
        let is_untracked = self.live.is_some() && owners.entries.is_empty();
        let [live, body] =
            [self.live.as_ref().unwrap_or(&Value::Null), &self.body].map(|it| schema.finder(it));
        let mut conflicts = Vec::new();
        let mut seen = HashSet::new();
        for cause in refusal.field_conflicts() {
            let manager = owner_in(cause);
            let is_theirs = |path: &Path| {
                owners
                    .entries
                    .iter()
                    .any(|it| it.manager == manager && it.fields.contains(path))
            };
            let likeliest = spelt
                .get(&cause.field)
                .into_iter()
                .flatten()
                .max_by_key(|&path| {
                    let wanted = body.get(path);
                    let is_new = !seen.contains(&(manager.clone(), path.clone()));
                    (
                        is_new,
                        is_theirs(path),
                        wanted.is_some(),
                        wanted != live.get(path),
                    )
                });
            let path = likeliest.cloned().or_else(|| cause.field.parse().ok());
            let path = path.unwrap_or_else(|| Path::fields([&cause.field]));
            if !is_theirs(&path) && !is_untracked && self.round < REREADS {
                return Err(Setback::Raced);
            }
            if seen.insert((manager.clone(), path.clone())) {
                conflicts.push((manager, path));
            }
        }
        Ok(conflicts)
    }
}

impl Work {
    /// A rule beats `force`.
    pub fn resolution(&self, path: &Path) -> Resolution {
        match self.rules.policy(path) {
            Some(FieldPolicy::Yield | FieldPolicy::KeepLive) => Resolution::Yielded,
            Some(FieldPolicy::Force) => Resolution::Forced,
            _ if self.call.force => Resolution::Forced,
            _ => Resolution::Blocked,
        }
    }
}

/// Reads `conflict with "name" with subresource "scale" using apps/v1`. Only an Update has the last part.
pub fn owner_in(cause: &Cause) -> Manager {
    let text = cause
        .message
        .strip_prefix("conflict with ")
        .unwrap_or_default();
    let (name, rest) = quoted_prefix(text).unwrap_or_default();
    let (subresource, rest) = rest
        .strip_prefix(" with subresource ")
        .and_then(quoted_prefix)
        .unwrap_or((String::new(), rest));
    let operation = if rest.starts_with(" using ") {
        Operation::Update
    } else {
        Operation::Apply
    };
    Manager {
        name,
        operation,
        subresource,
    }
}

pub fn blocked(conflicts: &[Conflict]) -> ApplyError {
    let owned = conflicts
        .iter()
        .map(|it| format!("{} is owned by {}", it.path, api_manager(&it.manager)));
    let mut message = format!(
        "{}. Force the apply to take it, or leave it with a YIELD rule",
        listed(owned, "; ")
    );
    let is_legacy = |manager: &&Manager| {
        manager.operation == Operation::Update && manager.subresource != "scale"
    };
    if let Some(Manager { name, .. }) = conflicts.iter().map(|it| &it.manager).find(is_legacy) {
        message += &format!(
            ". If {name:?} is a legacy manager that this one replaces, name it in migrate_from"
        );
    }
    ApplyError {
        http_status: 409,
        ..failure(ErrorKind::Conflict, message)
    }
    .at(conflicts.iter().map(|it| &it.path))
}
