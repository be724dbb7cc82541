//! Paths that name one part of an object.

mod syntax;

use std::cmp::Ordering;

use serde_json::Value;

pub use self::syntax::PathError;
use crate::go;

/// One step from a value to a part of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// A field of a map.
    Field(String),
    /// The list item whose key fields have these values, sorted by name.
    Key(Vec<(String, Value)>),
    /// The member of a set that has this value.
    Member(Value),
    /// The list item at this position.
    Index(usize),
    /// Every item of a list. It occurs only in patterns.
    AnyItem,
}

impl Step {
    pub(crate) fn field(name: &str) -> Self {
        Self::Field(name.to_owned())
    }

    fn matches(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::AnyItem, other) => !matches!(other, Self::Field(_)),
            (Self::Key(some), Self::Key(all)) => some.iter().all(|field| all.contains(field)),
            _ => self == other,
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Field(_) => 0,
            Self::Key(_) => 1,
            Self::Member(_) => 2,
            Self::Index(_) => 3,
            Self::AnyItem => 4,
        }
    }

    pub(crate) fn server_spelling(&self) -> String {
        let spell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), go::quote);
        match self {
            Self::Field(name) => format!(".{name}"),
            Self::Key(key) => {
                let fields: Vec<_> = key
                    .iter()
                    .map(|(name, value)| format!("{name}={}", spell(value)))
                    .collect();
                format!("[{}]", fields.join(","))
            }
            Self::Member(value) => format!("[={}]", spell(value)),
            Self::Index(_) | Self::AnyItem => self.to_string(),
        }
    }
}

impl Ord for Step {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Field(a), Self::Field(b)) => a.cmp(b),
            (Self::Key(a), Self::Key(b)) => a
                .iter()
                .zip(b)
                .map(|(a, b)| a.0.cmp(&b.0).then_with(|| order(&a.1, &b.1)))
                .find(|ordering| ordering.is_ne())
                .unwrap_or_else(|| a.len().cmp(&b.len())),
            (Self::Member(a), Self::Member(b)) => order(a, b),
            (Self::Index(a), Self::Index(b)) => a.cmp(b),
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Step {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A total order of values: numbers by size, then strings, then the rest by their text.
fn order(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::String(a), Value::String(b)) => a.cmp(b),
        _ if a == b => Ordering::Equal,
        (Value::Number(x), Value::Number(y)) => {
            let by_size = x
                .as_f64()
                .partial_cmp(&y.as_f64())
                .unwrap_or(Ordering::Equal);
            by_size.then_with(|| x.as_i128().cmp(&y.as_i128()))
        }
        _ => {
            let rank = |value: &Value| (!value.is_number(), !value.is_string(), value.to_string());
            rank(a).cmp(&rank(b))
        }
    }
}

/// The way from an object's root to one of its parts. The default is the root itself.
///
/// It prints and parses as `.spec.containers[name="web"].image`, `.data["app.conf"]`,
/// `.metadata.finalizers[="a.io/b"]`, `.args[0]` or `.ports[*]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(Vec<Step>);

impl Path {
    /// The path through these map fields.
    pub fn fields(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        names
            .into_iter()
            .map(|name| Step::field(name.as_ref()))
            .collect()
    }

    /// The steps, from the root.
    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// This path and one more step.
    pub fn child(&self, step: Step) -> Self {
        self.0.iter().cloned().chain([step]).collect()
    }

    /// This path and one more field.
    pub fn field(&self, name: &str) -> Self {
        self.child(Step::field(name))
    }

    /// This path without its last step. The root has none.
    pub fn parent(&self) -> Option<Self> {
        self.0.split_last().map(|(_, steps)| Self(steps.to_vec()))
    }

    /// Whether `other` is this path or lies below it. Here `[*]` stands for any item, and a key
    /// may leave out some of its fields.
    pub fn covers(&self, other: &Self) -> bool {
        self.0.len() <= other.0.len()
            && self
                .0
                .iter()
                .zip(&other.0)
                .all(|(ours, theirs)| ours.matches(theirs))
    }

    /// The path as the API server writes it in a conflict. Field names are not escaped there, so
    /// two paths can share a spelling.
    pub fn server_spelling(&self) -> String {
        self.0.iter().map(Step::server_spelling).collect()
    }
}

impl FromIterator<Step> for Path {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        Self(steps.into_iter().collect())
    }
}

/// Where a walk over a value stands. It lives on the stack, so only a finding pays for a [`Path`].
#[derive(Clone, Copy)]
pub(crate) enum Trail<'a> {
    Root,
    Field(&'a Trail<'a>, &'a str),
    Step(&'a Trail<'a>, &'a Step),
}

impl Trail<'_> {
    pub(crate) fn to_path(self) -> Path {
        let (mut path, step) = match self {
            Self::Root => return Path::default(),
            Self::Field(parent, name) => (parent.to_path(), Step::field(name)),
            Self::Step(parent, step) => (parent.to_path(), step.clone()),
        };
        path.0.push(step);
        path
    }
}
