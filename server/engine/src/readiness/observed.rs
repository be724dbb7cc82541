//! Reading an object's status. A question that finds something amiss answers with the reason to report.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::{object::Object, report::shortened};

/// How long a scheduler or a volume controller gets before its silence means something.
const REACTION_TIME: SignedDuration = SignedDuration::from_secs(15);

#[derive(Clone, Copy)]
pub struct Observed<'a>(pub &'a Value);

impl<'a> Observed<'a> {
    pub fn spec(self) -> &'a Value {
        &self.0["spec"]
    }

    pub fn status(self) -> &'a Value {
        &self.0["status"]
    }

    /// A status leaves out zero.
    pub fn count(self, field: &str) -> i64 {
        self.status()[field].as_i64().unwrap_or(0)
    }

    pub fn has_had_time(self) -> bool {
        let created = self.0["metadata"]["creationTimestamp"]
            .text()
            .parse::<Timestamp>();
        created.is_ok_and(|created| Timestamp::now().duration_since(created) > REACTION_TIME)
    }

    pub fn lag(self) -> Option<String> {
        let (latest, seen) = (
            self.0["metadata"]["generation"].as_i64()?,
            self.status()["observedGeneration"].as_i64()?,
        );
        unless(
            latest == seen,
            "its controller has not seen the latest spec",
        )
    }

    /// The condition, in words, if it has this status.
    pub fn reports(self, name: &str, status: &str) -> Option<String> {
        Some(self.condition(name))
            .filter(|condition| condition["status"] == status)
            .map(describe)
    }

    /// The condition, in words, if it gives this reason.
    pub fn cites(self, name: &str, reason: &str) -> Option<String> {
        Some(self.condition(name))
            .filter(|condition| condition["reason"] == reason)
            .map(describe)
    }

    /// The condition, in words, unless it is true.
    pub fn awaits(self, name: &str) -> Option<String> {
        match self.condition(name) {
            Value::Null => Some(format!("it has no {name} condition yet")),
            condition => (condition["status"] != "True").then(|| describe(condition)),
        }
    }

    pub fn condition(self, name: &str) -> &'a Value {
        let mut conditions = self.status()["conditions"].items().iter();
        conditions
            .find(|condition| condition["type"] == name)
            .unwrap_or(&Value::Null)
    }

    /// The lowest of these counts, each given with its adjective, if it is below `wanted`.
    pub fn lacks(self, wanted: i64, counts: &[(&str, &str)]) -> Option<String> {
        let (fewest, adjective) = counts
            .iter()
            .map(|(field, adjective)| (self.count(field), adjective))
            .min_by_key(|it| it.0)?;
        (fewest < wanted).then(|| format!("{fewest} of {wanted} pods are {adjective}"))
    }
}

pub fn unless(holds: bool, reason: &str) -> Option<String> {
    (!holds).then(|| reason.to_owned())
}

fn describe(condition: &Value) -> String {
    let state = format!(
        "{} is {}",
        condition["type"].text(),
        condition["status"].text()
    );
    let parts = [
        state.as_str(),
        condition["reason"].text(),
        condition["message"].text(),
    ];
    shortened(
        parts
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(": "),
    )
}
