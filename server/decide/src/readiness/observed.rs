//! Reading an object's status. A question that finds something amiss answers
//! with the reason to report.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::error::shortened;
use crate::object::Object;

/// How long a scheduler or a volume controller gets before its silence means
/// something.
const REACTION_TIME: SignedDuration = SignedDuration::from_secs(15);

/// A field of a status that counts pods, and the adjective for those pods.
pub type Count = (&'static str, &'static str);

#[derive(Clone, Copy)]
pub struct Observed<'a> {
    pub object: &'a Value,
    pub now: Timestamp,
}

impl<'a> Observed<'a> {
    pub fn spec(self) -> &'a Value {
        &self.object["spec"]
    }

    pub fn status(self) -> &'a Value {
        &self.object["status"]
    }

    /// A status leaves out zero.
    pub fn count(self, field: &str) -> i64 {
        self.status()[field].as_i64().unwrap_or(0)
    }

    pub fn has_had_time(self) -> bool {
        let created = self.object.metadata_time("creationTimestamp");
        created.is_some_and(|created| self.now.duration_since(created) > REACTION_TIME)
    }

    pub fn lag(self) -> Option<String> {
        unless(
            self.is_current(self.status()),
            "its controller has not seen the latest spec",
        )
    }

    /// Whether a status or a condition is about the latest spec, for all that it says.
    fn is_current(self, report: &Value) -> bool {
        let latest = self.object["metadata"]["generation"].as_i64();
        let seen = &report["observedGeneration"];
        let seen = seen.as_i64().or_else(|| seen.text().parse().ok());

        latest.zip(seen).is_none_or(|(latest, seen)| latest == seen)
    }

    /// The condition, in words, if it is there and is outdated, false or unknown.
    pub fn doubts(self, name: &str) -> Option<String> {
        // Some controllers write 0 for "not tracked".
        let condition = self.condition(name);
        if condition["observedGeneration"] != 0 && !self.is_current(condition) {
            return Some(format!("its {name} condition is about an earlier spec"));
        }

        self.reports(name, "False")
            .or_else(|| self.reports(name, "Unknown"))
    }

    /// The condition, in words, if it has this status.
    pub fn reports(self, name: &str, status: &str) -> Option<String> {
        let condition = self.condition(name);
        (condition["status"] == status).then(|| describe(condition))
    }

    /// The condition, in words, if it gives this reason.
    pub fn cites(self, name: &str, reason: &str) -> Option<String> {
        let condition = self.condition(name);
        (condition["reason"] == reason).then(|| describe(condition))
    }

    /// The condition, in words, unless it is true.
    pub fn awaits(self, name: &str) -> Option<String> {
        match self.condition(name) {
            Value::Null => Some(format!("it has no {name} condition yet")),
            condition if condition["status"] == "True" => None,
            condition => Some(describe(condition)),
        }
    }

    pub fn condition(self, name: &str) -> &'a Value {
        let mut conditions = self.status()["conditions"].items().iter();
        let condition = conditions.find(|condition| condition["type"] == name);
        condition.unwrap_or(&Value::Null)
    }

    /// The lowest of these counts, if it is below `wanted`.
    pub fn lacks(self, wanted: i64, counts: &[Count]) -> Option<String> {
        let (field, adjective) = counts.iter().min_by_key(|(it, _)| self.count(it))?;
        let fewest = self.count(field);

        (fewest < wanted).then(|| format!("{fewest} of {wanted} pods are {adjective}"))
    }
}

pub fn unless(holds: bool, reason: &str) -> Option<String> {
    (!holds).then(|| reason.to_owned())
}

fn describe(condition: &Value) -> String {
    let mut text = format!(
        "{} is {}",
        condition["type"].text(),
        condition["status"].text()
    );

    for part in [condition["reason"].text(), condition["message"].text()] {
        if !part.is_empty() {
            text += &format!(": {part}");
        }
    }
    shortened(text)
}
