//! The Kubernetes Events that a call leaves on its owner.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use applyd_api::v1::{ApplyError, ErrorKind, OwnerEvent, ResultAction, Summary};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::address::{Address, Collection};
use crate::digest::stable_hash;
use crate::error::{failure, invalid, listed, shortened};
use crate::identity::Name;
use crate::object::{Object, rfc3339};
use crate::owner::Owner;
use crate::ready_condition::FAILED;
use crate::write;

/// An Event that a call can leave without writing anything is not repeated sooner.
const PAUSE: SignedDuration = SignedDuration::from_mins(10);
/// Each costs every call a read.
const MOST_OF_CALLER: usize = 16;
/// The API server's limit.
const MAX_REASON_BYTES: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    Created,
    Changed,
    Pruned,
    Conflict,
    Failed,
}

/// The objects that a call has written. However many they are, each reason gets
/// one Event.
#[derive(Debug, Default)]
pub struct Journal(BTreeMap<Reason, BTreeSet<String>>);

impl Journal {
    /// Takes note of a result. `is_forced` says that fields were taken.
    pub fn note(&mut self, object: &Name, action: ResultAction, is_forced: bool) {
        let reason = match action {
            ResultAction::Created => Reason::Created,
            ResultAction::Configured | ResultAction::Recreated => Reason::Changed,
            ResultAction::Deleted => Reason::Pruned,
            _ => return,
        };

        for reason in [reason]
            .into_iter()
            .chain(is_forced.then_some(Reason::Conflict))
        {
            self.0.entry(reason).or_default().insert(object.to_string());
        }
    }

    /// The Events for a call by `manager` that ends with this masked `error`.
    pub fn events(
        &self,
        owner: &Owner,
        manager: &str,
        error: Option<&ApplyError>,
        now: Timestamp,
    ) -> Vec<Event> {
        let itself = owner.name.to_string();
        let mut messages = Vec::new();
        for (&reason, objects) in &self.0 {
            // An operator writes its owner's status at each step, which is no news.
            let mut objects = objects.iter().filter(|it| **it != itself).peekable();
            if objects.peek().is_none() {
                continue;
            }

            let objects = listed(objects, ", ");
            let message = match reason {
                Reason::Conflict => format!("Took fields of {objects} from other managers"),
                _ => format!("{reason:?} {objects}"),
            };
            messages.push((reason, message));
        }

        if let Some(error) = error {
            match error.kind() {
                // Another call, or the next one, does the work.
                ErrorKind::Stale => {}
                ErrorKind::Conflict => messages.push((Reason::Conflict, error.message.clone())),
                _ => messages.push((Reason::Failed, error.message.clone())),
            }
        }

        let event = |(reason, message)| {
            let warning = matches!(reason, Reason::Conflict | Reason::Failed);
            let told = OwnerEvent {
                reason: format!("{reason:?}"),
                message,
                warning,
            };

            Event {
                pauses: warning,
                ..Event::new(owner, manager, &told, now)
            }
        };
        messages.into_iter().map(event).collect()
    }
}

/// Fails unless the Events of a request can be recorded.
pub(crate) fn check_callers(events: &[OwnerEvent]) -> Result<(), ApplyError> {
    if events.len() > MOST_OF_CALLER {
        return Err(invalid(format!("events takes at most {MOST_OF_CALLER}")));
    }

    let is_word = |reason: &str| {
        (1..=MAX_REASON_BYTES).contains(&reason.len())
            && reason.chars().all(|c| c.is_ascii_alphanumeric())
    };
    match events.iter().position(|it| !is_word(&it.reason)) {
        Some(index) => Err(invalid(format!(
            "events[{index}]: the reason must be one word, such as InvalidSpec"
        ))),
        None => Ok(()),
    }
}

/// What a call's Events report as its failure: its error, or that an object's
/// controller has given up.
pub fn failure_of(summary: &Summary) -> Option<ApplyError> {
    let condition = summary.condition.as_ref().filter(|it| it.reason == FAILED);
    let given_up = condition.map(|it| failure(ErrorKind::NotReady, &it.message));

    summary.error.clone().or(given_up)
}

/// One Event.
#[derive(Debug)]
pub struct Event {
    address: Address,
    manager: String,
    body: Value,
    now: Timestamp,
    /// It stands for no write, so it may come with every call.
    pauses: bool,
}

impl Event {
    /// One that a call by `manager` asks for.
    pub fn new(owner: &Owner, manager: &str, told: &OwnerEvent, now: Timestamp) -> Self {
        let (kind, reason) = (&owner.name.kind, told.reason.as_str());
        let message = shortened(told.message.clone());

        // So a call that keeps failing renews one Event, and adds none.
        let hash = stable_hash(&json!([owner.uid, manager, reason, message]));
        let address = Collection::events(owner.namespace()).address(&format!("applyd.{hash}"));

        let mut body = address.to_name().bare_manifest();
        let involved = json!({
            "apiVersion": kind.api_version(),
            "kind": kind.name,
            "namespace": owner.namespace(),
            "name": owner.name.name,
            "uid": owner.uid,
        });
        body.set("involvedObject", involved);
        body.set("type", if told.warning { "Warning" } else { "Normal" });
        body.set("reason", reason);
        body.set("message", message);
        body.set("source", json!({"component": manager}));
        body.set("firstTimestamp", rfc3339(now));
        body.set("lastTimestamp", rfc3339(now));
        body.set("count", 1);

        Self {
            address,
            manager: manager.to_owned(),
            body,
            now,
            pauses: true,
        }
    }

    /// Where it is, and any earlier one that says the same.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The same as a repeat of `earlier`. None if that was a moment ago and no
    /// write is behind this one, so that a failing call does not keep writing.
    pub fn repeating(mut self, earlier: &Value) -> Option<Self> {
        let last = earlier["lastTimestamp"].text().parse::<Timestamp>();
        let is_recent = last.is_ok_and(|it| self.now.duration_since(it) < PAUSE);
        if self.pauses && is_recent {
            return None;
        }

        let count = earlier["count"].as_i64().unwrap_or(1).saturating_add(1);
        self.body.set("count", count.min(i32::MAX.into()));
        self.body
            .set("firstTimestamp", earlier["firstTimestamp"].clone());
        Some(self)
    }

    /// The request that records it.
    pub fn request(&self) -> write::Apply<'_> {
        write::Apply {
            address: &self.address,
            manager: &self.manager,
            body: Cow::Borrowed(&self.body),
            force: true,
            dry_run: false,
        }
    }

    /// The warning for an Event that was refused with `error`.
    pub fn warning(&self, error: &ApplyError) -> String {
        let namespace = &self.address.collection.namespace;

        match error.kind() {
            ErrorKind::Forbidden if !error.retryable => {
                format!("Events are not recorded; grant create and patch on events in {namespace}")
            }
            _ => format!("Events are not recorded: {}", error.message),
        }
    }
}
