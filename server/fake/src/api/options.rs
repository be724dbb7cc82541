//! The query of a list, a watch or the deletion of a collection.

use serde_json::{Value, json};

use super::request::Request;
use super::target::Target;
use crate::causes::{Causes, Check};
use crate::json::Dotted;
use crate::selector::{FieldSelector, LabelSelector};
use crate::status::{Result, Status};

const VERSION: &str = "resourceVersion";
const MATCH: &str = "resourceVersionMatch";
const INITIAL_EVENTS: &str = "sendInitialEvents";

pub struct ListOptions<'a> {
    pub filter: Filter,
    pub limit: Option<usize>,
    /// Where a page starts. Empty for the first.
    pub token: &'a str,
    /// The revision to read at, or to watch from. Zero means any.
    pub revision: u64,
    /// Whether a later revision will not do.
    pub is_exact: bool,
    pub initial_events: Option<bool>,
    pub timeout_seconds: Option<u64>,
}

impl<'a> ListOptions<'a> {
    pub fn of_list(request: &'a Request, target: &Target) -> Result<Self> {
        let options = Self::read(request, target, check_list)?;
        if !options.token.is_empty() && options.revision > 0 {
            return Err(Status::bad_request(
                "a continue token has its own resourceVersion",
            ));
        }
        Ok(options)
    }

    pub fn of_watch(request: &'a Request, target: &Target) -> Result<Self> {
        Self::read(request, target, check_watch)
    }

    fn read(request: &'a Request, target: &Target, check: fn(&mut Check)) -> Result<Self> {
        let [version, matching, token] =
            [VERSION, MATCH, "continue"].map(|name| request.parameter(name));
        let initial_events = request.optional_flag(INITIAL_EVENTS);
        let given = json!({VERSION: version, MATCH: matching, INITIAL_EVENTS: initial_events});
        let mut causes = Causes::default();
        check(&mut causes.at("", &given));
        if !matching.is_empty() && !token.is_empty() {
            causes
                .at("", &given)
                .forbidden(MATCH, "does not go with a continue token");
        }
        causes.refuse("meta.k8s.io", "ListOptions", "")?;

        let positive = |name| {
            request
                .number::<i64>(name)
                .map(|number| number.filter(|it| *it > 0))
        };
        // The real server answers "any version" from its cache, in one piece.
        let limit = positive("limit")?.filter(|_| version != "0" || !token.is_empty());
        let revision = request.number(VERSION)?.unwrap_or(0);
        Ok(Self {
            filter: Filter::of(request, target)?,
            limit: limit.and_then(|limit| limit.try_into().ok()),
            token,
            revision,
            is_exact: revision > 0
                && (matching == "Exact" || (matching.is_empty() && limit.is_some())),
            initial_events,
            timeout_seconds: positive("timeoutSeconds")?.map(i64::unsigned_abs),
        })
    }
}

fn check_list(given: &mut Check) {
    match (given.value.text(MATCH), given.value.text(VERSION)) {
        ("", _) => {}
        (_, "") => given.forbidden(MATCH, "needs a resourceVersion"),
        ("Exact", "0") => {
            given.forbidden(MATCH, "0 means any version, and cannot be matched exactly");
        }
        _ => {}
    }
    given.one_of(MATCH, &["Exact", "NotOlderThan", ""]);
    if given.value.has(INITIAL_EVENTS) {
        given.forbidden(INITIAL_EVENTS, "is only for a watch");
    }
}

fn check_watch(given: &mut Check) {
    match (given.value.has(INITIAL_EVENTS), given.value.text(MATCH)) {
        (true, "NotOlderThan") | (false, "") => {}
        (true, _) => {
            given.forbidden(MATCH, "must be NotOlderThan with sendInitialEvents");
        }
        (false, _) => {
            given.forbidden(MATCH, "a watch takes it only with sendInitialEvents");
        }
    }
    given.one_of(MATCH, &["NotOlderThan", ""]);
}

/// A request's selectors.
pub struct Filter {
    labels: LabelSelector,
    fields: FieldSelector,
    /// The name in the path of a watch, or empty.
    name: String,
}

impl Filter {
    fn of(request: &Request, target: &Target) -> Result<Self> {
        Ok(Self {
            labels: LabelSelector::parse(request.parameter("labelSelector"))?,
            fields: FieldSelector::parse(request.parameter("fieldSelector"), target.resource)?,
            name: target.key.name.clone(),
        })
    }

    pub fn matches(&self, object: &Value) -> bool {
        (self.name.is_empty() || self.name == object.text("metadata.name"))
            && self.labels.matches(object.at("metadata.labels"))
            && self.fields.matches(object)
    }
}
