//! Sets of paths, and their stored form, FieldsV1.

use std::{collections::BTreeMap, mem::take};

use serde_json::{Map, Value};

use crate::{Path, Step, go};

/// Stored ownership that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid managedFields: {0}")]
pub struct FieldsError(pub(crate) &'static str);

/// A set of paths, kept as a tree. Holding a path says nothing about the paths below it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FieldSet {
    /// Whether the path that leads here is in the set. Never so at the root.
    pub(crate) member: bool,
    /// No child is empty, so equal sets have equal trees.
    pub(crate) children: BTreeMap<Step, FieldSet>,
}

impl FieldSet {
    /// The subtree for a path that is held, with nothing below it.
    pub(crate) const LEAF: Self = Self { member: true, children: BTreeMap::new() };

    /// A subtree with these children, leaving out the empty ones.
    pub(crate) fn branch(children: impl IntoIterator<Item = (Step, Self)>) -> Self {
        Self {
            member: false,
            children: children.into_iter().filter(|(_, child)| !child.is_empty()).collect(),
        }
    }

    /// This subtree, with its own path held too if `member` says so.
    pub(crate) fn or_member(self, member: bool) -> Self {
        Self { member: self.member || member, ..self }
    }

    /// Adds a path. The root is nobody's field, and is ignored.
    pub fn insert(&mut self, path: &Path) {
        let subtree =
            path.steps().iter().fold(self, |set, step| set.children.entry(step.clone()).or_default());
        subtree.member = !path.steps().is_empty();
    }

    /// Whether the set holds this very path.
    pub fn contains(&self, path: &Path) -> bool {
        self.subtree(path).is_some_and(|subtree| subtree.member)
    }

    /// Whether the set holds this path or one below it.
    pub fn touches(&self, path: &Path) -> bool {
        self.subtree(path).is_some_and(|subtree| !subtree.is_empty())
    }

    fn subtree(&self, path: &Path) -> Option<&Self> {
        path.steps().iter().try_fold(self, |set, step| set.children.get(step))
    }

    /// Whether the set holds nothing.
    pub fn is_empty(&self) -> bool {
        !self.member && self.children.is_empty()
    }

    /// Every member, in order.
    pub fn paths(&self) -> Vec<Path> {
        let mut paths = Vec::new();
        self.list(&Path::default(), |subtree| subtree.member, &mut paths);
        paths
    }

    /// The members that have no member below them, in order.
    pub fn leaves(&self) -> Vec<Path> {
        let mut paths = Vec::new();
        self.list(&Path::default(), |subtree| subtree.children.is_empty(), &mut paths);
        paths
    }

    fn list(&self, at: &Path, wanted: fn(&Self) -> bool, paths: &mut Vec<Path>) {
        for (step, child) in &self.children {
            let path = at.child(step.clone());
            if wanted(child) {
                paths.push(path.clone());
            }
            child.list(&path, wanted, paths);
        }
    }

    /// The paths in either set.
    pub fn union(mut self, other: &Self) -> Self {
        self.absorb(other);
        self
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        self.member |= other.member;
        for (step, theirs) in &other.children {
            self.children.entry(step.clone()).or_default().absorb(theirs);
        }
    }

    /// The paths in both sets.
    pub fn intersection(&self, other: &Self) -> Self {
        self.in_common(other, Self::intersection).or_member(self.member && other.member)
    }

    fn in_common(&self, other: &Self, both: fn(&Self, &Self) -> Self) -> Self {
        let pair = |(step, ours): (&Step, &Self)| {
            other.children.get(step).map(|theirs| (step.clone(), both(ours, theirs)))
        };
        Self::branch(self.children.iter().filter_map(pair))
    }

    /// The paths in this set and not in the other.
    pub fn difference(mut self, other: &Self) -> Self {
        self.member &= !other.member;
        self.subtract(other, Self::difference)
    }

    /// The paths in this set that are in the other or below one of its members.
    pub fn within(&self, other: &Self) -> Self {
        if other.member { self.clone() } else { self.in_common(other, Self::within) }
    }

    /// The paths in this set that are neither in the other nor below one of its members.
    pub fn outside(self, other: &Self) -> Self {
        if other.member { Self::default() } else { self.subtract(other, Self::outside) }
    }

    fn subtract(mut self, other: &Self, minus: fn(Self, &Self) -> Self) -> Self {
        self.children.retain(|step, ours| {
            if let Some(theirs) = other.children.get(step) {
                *ours = minus(take(ours), theirs);
            }
            !ours.is_empty()
        });
        self
    }

    /// Reads the `fieldsV1` of a managedFields entry.
    pub fn from_fields_v1(fields: &Value) -> Result<Self, FieldsError> {
        Ok(Self { member: false, ..Self::decode(fields)? })
    }

    fn decode(fields: &Value) -> Result<Self, FieldsError> {
        let fields = fields.as_object().ok_or(FieldsError("fieldsV1 may hold only maps"))?;
        let mut children = Vec::with_capacity(fields.len());
        for (name, below) in fields.iter().filter(|(name, _)| *name != ".") {
            if let Some(step) = decode_step(name)? {
                children.push((step, Self::decode(below)?));
            }
        }
        Ok(Self::branch(children).or_member(fields.is_empty() || fields.contains_key(".")))
    }

    /// The set as the `fieldsV1` of a managedFields entry.
    pub fn to_fields_v1(&self) -> Value {
        let children = self.children.iter();
        let mut fields: Map<_, _> =
            children.filter_map(|(step, child)| Some((encode_step(step)?, child.to_fields_v1()))).collect();
        if self.member && !fields.is_empty() {
            fields.insert(".".to_owned(), Map::new().into());
        }
        fields.into()
    }
}

impl FromIterator<Path> for FieldSet {
    fn from_iter<I: IntoIterator<Item = Path>>(paths: I) -> Self {
        let mut set = Self::default();
        paths.into_iter().for_each(|path| set.insert(&path));
        set
    }
}

/// `None` for a sort of step that a later Kubernetes may add; the API server skips those too.
fn decode_step(text: &str) -> Result<Option<Step>, FieldsError> {
    let step = match text.split_once(':') {
        Some(("f", name)) => Some(Step::field(name)),
        Some(("k", key)) => serde_json::from_str::<BTreeMap<String, Value>>(key)
            .ok()
            .filter(|key| !key.is_empty())
            .map(|key| Step::Key(key.into_iter().collect())),
        Some(("v", value)) => serde_json::from_str(value).ok().map(Step::Member),
        Some(("i", index)) => index.parse().ok().map(Step::Index),
        Some((sort, _)) if sort.len() == 1 => return Ok(None),
        _ => None,
    };
    step.map(Some).ok_or(FieldsError("a name in fieldsV1 is not a field, key, value or index"))
}

fn encode_step(step: &Step) -> Option<String> {
    match step {
        Step::Field(name) => Some(format!("f:{name}")),
        Step::Key(key) => Some(format!("k:{}", go::json(&key.iter().cloned().collect()))),
        Step::Member(value) => Some(format!("v:{}", go::json(value))),
        Step::Index(index) => Some(format!("i:{index}")),
        Step::AnyItem => None,
    }
}
