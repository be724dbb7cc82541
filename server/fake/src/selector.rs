//! Label and field selectors.

use serde_json::Value;

use crate::catalog::Resource;
use crate::json::Dotted;
use crate::kinds::{EVENTS, events};
use crate::names;
use crate::status::{Result, Status};

/// Requirements that must all hold.
#[derive(Default)]
pub struct LabelSelector(Vec<Requirement>);

struct Requirement {
    key: String,
    test: Test,
}

enum Test {
    In(Vec<String>),
    NotIn(Vec<String>),
    Exists,
    Absent,
    Above(i64),
    Below(i64),
}

impl LabelSelector {
    /// Reads the form that queries have: `app=web,tier in (a,b),!retired`.
    pub fn parse(text: &str) -> Result<Self> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut in_parentheses = false;
        let terms = text.split(|character| {
            in_parentheses = character == '(' || (in_parentheses && character != ')');
            character == ',' && !in_parentheses
        });
        let refusal = |term: &str| {
            Status::bad_request(format!("the label selector's term {term:?} cannot be read"))
        };
        terms
            .map(|term| Requirement::parse(term.trim()).ok_or_else(|| refusal(term)))
            .collect::<Result<_>>()
            .map(Self)
    }

    /// Reads the form that objects have: `matchLabels` and `matchExpressions`.
    pub fn of(selector: &Value) -> Self {
        let text = |value: &Value| value.text("").to_owned();
        let labels = selector.entries("matchLabels");
        let labels = labels.map(|(key, value)| Requirement {
            key: key.clone(),
            test: Test::In(vec![text(value)]),
        });
        let expressions = selector.items("matchExpressions").iter().map(|expression| {
            let values = expression.items("values").iter().map(text).collect();
            let test = match expression.text("operator") {
                "NotIn" => Test::NotIn(values),
                "Exists" => Test::Exists,
                "DoesNotExist" => Test::Absent,
                _ => Test::In(values),
            };
            Requirement {
                key: expression.text("key").to_owned(),
                test,
            }
        });
        Self(labels.chain(expressions).collect())
    }

    pub fn matches(&self, labels: &Value) -> bool {
        self.0.iter().all(|Requirement { key, test }| {
            let value = labels.get(key).and_then(Value::as_str);
            let among = |values: &[String]| values.iter().any(|it| Some(it.as_str()) == value);
            let number = value.and_then(|value| value.parse::<i64>().ok());
            match test {
                Test::In(values) => among(values),
                Test::NotIn(values) => !among(values),
                Test::Exists => value.is_some(),
                Test::Absent => value.is_none(),
                Test::Above(bound) => number.is_some_and(|number| number > *bound),
                Test::Below(bound) => number.is_some_and(|number| number < *bound),
            }
        })
    }

    /// The form that queries have.
    pub fn to_query(&self) -> String {
        let mut sorted: Vec<_> = self.0.iter().collect();
        sorted.sort_by_key(|requirement| &requirement.key);
        let terms = sorted
            .into_iter()
            .map(|Requirement { key, test }| match test {
                Test::In(values) if values.len() == 1 => format!("{key}={}", values.concat()),
                Test::In(values) => format!("{key} in ({})", values.join(",")),
                Test::NotIn(values) => format!("{key} notin ({})", values.join(",")),
                Test::Exists => key.clone(),
                Test::Absent => format!("!{key}"),
                Test::Above(bound) => format!("{key}>{bound}"),
                Test::Below(bound) => format!("{key}<{bound}"),
            });
        terms.collect::<Vec<_>>().join(",")
    }
}

impl Requirement {
    fn parse(term: &str) -> Option<Self> {
        let (key, test) = if let Some(key) = term.strip_prefix('!') {
            (key.trim(), Test::Absent)
        } else {
            let (key, rest) =
                term.split_at_checked(term.find([' ', '=', '!', '<', '>']).unwrap_or(term.len()))?;
            (key, Test::parse(rest.trim())?)
        };
        names::qualified_name(key).is_ok().then(|| Self {
            key: key.to_owned(),
            test,
        })
    }
}

impl Test {
    fn parse(text: &str) -> Option<Self> {
        let value = |text: &str| {
            names::label_value(text.trim())
                .is_ok()
                .then(|| text.trim().to_owned())
        };
        let set = |text: &str| {
            text.trim()
                .strip_prefix('(')?
                .strip_suffix(')')?
                .split(',')
                .map(value)
                .collect::<Option<_>>()
        };
        let mut operators = ["!=", "==", "=", "notin", "in", ">", "<"].into_iter();
        let Some((operator, rest)) = operators.find_map(|it| Some((it, text.strip_prefix(it)?)))
        else {
            return text.is_empty().then_some(Self::Exists);
        };
        Some(match operator {
            "!=" => Self::NotIn(vec![value(rest)?]),
            "notin" => Self::NotIn(set(rest)?),
            "in" => Self::In(set(rest)?),
            ">" => Self::Above(rest.trim().parse().ok()?),
            "<" => Self::Below(rest.trim().parse().ok()?),
            _ => Self::In(vec![value(rest)?]),
        })
    }
}

/// Fields that must have, or not have, a value.
pub struct FieldSelector(Vec<Term>);

/// Gives the text that a field of an object has for a selector.
type Reader = fn(object: &Value, field: &str) -> String;

struct Term {
    field: String,
    read: Reader,
    value: String,
    equal: bool,
}

impl FieldSelector {
    pub fn parse(text: &str, resource: &Resource) -> Result<Self> {
        terms(text)
            .map(|term| Term::parse(term, resource))
            .collect::<Result<_>>()
            .map(Self)
    }

    pub fn matches(&self, object: &Value) -> bool {
        self.0
            .iter()
            .all(|term| ((term.read)(object, &term.field) == term.value) == term.equal)
    }

    /// The name that a selector's text asks for, or empty.
    pub fn name_in(text: &str) -> String {
        let mut terms = terms(text).filter_map(split_term);
        let found = terms.find(|(field, _, equal)| *equal && *field == "metadata.name");
        found.map(|(_, name, _)| name).unwrap_or_default()
    }
}

impl Term {
    fn parse(term: &str, resource: &Resource) -> Result<Self> {
        let (field, value, equal) = split_term(term).ok_or_else(|| {
            Status::bad_request(format!("the selector's term {term:?} has no `=`"))
        })?;
        let read = reader(resource, field).ok_or_else(|| {
            Status::bad_request(format!(
                "{} cannot be selected by {field}",
                resource.collection
            ))
        })?;

        let field = match resource.stored_in() {
            EVENTS => events::stored_path(field),
            _ => field.to_owned(),
        };
        Ok(Self {
            field,
            read,
            value,
            equal,
        })
    }
}

fn terms(text: &str) -> impl Iterator<Item = &str> {
    let mut escaped = false;
    let terms = text.split(move |character| {
        let separates = character == ',' && !escaped;
        escaped = character == '\\' && !escaped;
        separates
    });
    terms.filter(|term| !term.is_empty())
}

/// Its field, its value, and whether the two are to be equal.
fn split_term(term: &str) -> Option<(&str, String, bool)> {
    let (left, right) = term.split_once('=')?;
    let (field, value, equal) = match left.strip_suffix('!') {
        Some(field) => (field, right, false),
        None => (left, right.strip_prefix('=').unwrap_or(right), true),
    };

    let mut characters = value.chars();
    let unescaped = std::iter::from_fn(|| match characters.next()? {
        '\\' => characters.next(),
        plain => Some(plain),
    });
    Some((field, unescaped.collect(), equal))
}

/// The fields of built-in kinds that a selector reads just as the object has them.
#[rustfmt::skip]
const PLAIN_FIELDS: &[(&str, &[&str])] = &[
    ("certificatesigningrequests.certificates.k8s.io", &["spec.signerName"]),
    ("events", &["reason", "reportingComponent", "type"]),
    ("events.events.k8s.io", &["reason", "reportingController", "type"]),
    ("namespaces", &["status.phase"]),
    ("pods", &["spec.nodeName", "spec.restartPolicy", "spec.schedulerName", "spec.serviceAccountName"]),
    ("pods", &["status.nominatedNodeName", "status.phase", "status.podIP", "status.podIPs"]),
    ("replicationcontrollers", &["status.replicas"]),
    ("resourceslices.resource.k8s.io", &["spec.driver", "spec.nodeName"]),
    ("secrets", &["type"]),
    ("services", &["spec.clusterIP", "spec.type"]),
];

/// `None` if objects of that kind cannot be selected by the field.
fn reader(resource: &Resource, field: &str) -> Option<Reader> {
    let collection = resource.collection.as_str();
    match (collection, field) {
        ("pods", "spec.host") => Some(|pod, _| plain(pod, "spec.nodeName")),
        ("pods", "spec.hostNetwork") | ("nodes", "spec.unschedulable") => {
            Some(|object, field| object.is_true(field).to_string())
        }
        ("jobs.batch", "status.successful") => {
            Some(|job, _| job.number("status.succeeded").to_string())
        }
        ("events", "source") => Some(|event, _| {
            plain(
                event,
                if event.has("source.component") {
                    "source.component"
                } else {
                    "reportingComponent"
                },
            )
        }),
        _ => is_plain(resource, field).then_some(plain),
    }
}

fn is_plain(resource: &Resource, field: &str) -> bool {
    let collection = resource.collection.as_str();
    let mut builtin = PLAIN_FIELDS
        .iter()
        .filter(|(owner, _)| *owner == collection);
    let version = resource
        .definition()
        .and_then(|it| it.version(&resource.api_version));
    let declared = version.map_or(&[][..], |version| {
        version.declared.items("selectableFields")
    });
    match (collection, field.split_once('.').unwrap_or_default()) {
        (_, ("metadata", "name")) => true,
        // Only the cluster-scoped kinds that have no fields of their own here put up with it.
        (_, ("metadata", "namespace")) => {
            resource.namespaced
                || (version.is_none() && collection != "nodes" && builtin.next().is_none())
        }
        ("events", ("involvedObject", part)) | ("events.events.k8s.io", ("regarding", part)) => {
            matches!(
                part,
                "apiVersion"
                    | "fieldPath"
                    | "kind"
                    | "name"
                    | "namespace"
                    | "resourceVersion"
                    | "uid"
            )
        }
        _ => {
            builtin.any(|(_, fields)| fields.contains(&field))
                || declared
                    .iter()
                    .any(|it| it.text("jsonPath").strip_prefix('.') == Some(field))
        }
    }
}

fn plain(object: &Value, field: &str) -> String {
    match object.at(field) {
        Value::String(text) => text.clone(),
        scalar @ (Value::Bool(_) | Value::Number(_)) => scalar.to_string(),
        _ => String::new(),
    }
}
