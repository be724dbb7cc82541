//! Sets of paths.

use std::{collections::BTreeMap, mem::take};

use crate::{Path, Step};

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
    pub(crate) const LEAF: Self = Self {
        member: true,
        children: BTreeMap::new(),
    };

    /// A subtree with these children, leaving out the empty ones.
    pub(crate) fn branch(children: impl IntoIterator<Item = (Step, Self)>) -> Self {
        let mut branch = Self::default();
        children
            .into_iter()
            .for_each(|(step, child)| branch.attach(step, child));
        branch
    }

    /// Makes a subtree the child at `step`, unless it is empty.
    pub(crate) fn attach(&mut self, step: Step, child: Self) {
        if !child.is_empty() {
            self.children.insert(step, child);
        }
    }

    /// This subtree, with its own path held too if `member` says so.
    pub(crate) fn or_member(self, member: bool) -> Self {
        Self {
            member: self.member || member,
            ..self
        }
    }

    /// The children that are fields of a map.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (&String, &Self)> {
        self.children.iter().filter_map(|(step, below)| match step {
            Step::Field(name) => Some((name, below)),
            _ => None,
        })
    }

    /// Adds a path. The root is nobody's field, and is ignored.
    pub fn insert(&mut self, path: &Path) {
        let subtree = path.steps().iter().fold(self, |set, step| {
            set.children.entry(step.clone()).or_default()
        });
        subtree.member = !path.steps().is_empty();
    }

    /// Whether the set holds this very path.
    pub fn contains(&self, path: &Path) -> bool {
        self.subtree(path).is_some_and(|subtree| subtree.member)
    }

    /// Whether the set holds this path or one below it.
    pub fn touches(&self, path: &Path) -> bool {
        self.subtree(path)
            .is_some_and(|subtree| !subtree.is_empty())
    }

    /// Whether the set holds this path and none below it.
    pub fn has_leaf(&self, path: &Path) -> bool {
        self.subtree(path).is_some_and(|it| *it == Self::LEAF)
    }

    fn subtree(&self, path: &Path) -> Option<&Self> {
        path.steps()
            .iter()
            .try_fold(self, |set, step| set.children.get(step))
    }

    /// Whether the set holds nothing.
    pub fn is_empty(&self) -> bool {
        !self.member && self.children.is_empty()
    }

    /// Whether the other set holds all that this one does.
    pub fn is_subset(&self, other: &Self) -> bool {
        let is_held = |(step, ours): (&Step, &Self)| {
            other
                .children
                .get(step)
                .is_some_and(|theirs| ours.is_subset(theirs))
        };
        (other.member || !self.member) && self.children.iter().all(is_held)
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
        self.list(
            &Path::default(),
            |subtree| subtree.children.is_empty(),
            &mut paths,
        );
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
            self.children
                .entry(step.clone())
                .or_default()
                .absorb(theirs);
        }
    }

    /// The paths in both sets.
    pub fn intersection(&self, other: &Self) -> Self {
        self.in_common(other, Self::intersection)
            .or_member(self.member && other.member)
    }

    fn in_common(&self, other: &Self, both: fn(&Self, &Self) -> Self) -> Self {
        let pair = |(step, ours): (&Step, &Self)| {
            other
                .children
                .get(step)
                .map(|theirs| (step.clone(), both(ours, theirs)))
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
        if other.member {
            self.clone()
        } else {
            self.in_common(other, Self::within)
        }
    }

    /// The paths in this set that are neither in the other nor below one of its members.
    pub fn outside(self, other: &Self) -> Self {
        if other.member {
            Self::default()
        } else {
            self.subtract(other, Self::outside)
        }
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
}

impl FromIterator<Path> for FieldSet {
    fn from_iter<I: IntoIterator<Item = Path>>(paths: I) -> Self {
        let mut set = Self::default();
        paths.into_iter().for_each(|path| set.insert(&path));
        set
    }
}
