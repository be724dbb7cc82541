//! Classes and their fields, in no language yet.

use crate::Kind;

/// A position in the list of all classes.
pub type ClassId = usize;

/// An object with declared fields.
pub struct Class<'a> {
    /// The named schema that it is, or is inside of, such as `io.k8s.api.apps.v1.Deployment`.
    pub owner: &'a str,
    /// The shortest way to it from its owner. Empty for the owner itself.
    pub path: Vec<Step<'a>>,
    pub kind: Option<&'a Kind>,
    pub doc: &'a str,
    pub fields: Vec<Field<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step<'a> {
    Field(&'a str),
    /// An item of a list, or a value of a map.
    Element,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Field<'a> {
    /// As it is in JSON.
    pub name: &'a str,
    pub doc: &'a str,
    pub slot: Slot<'a>,
}

/// What a field, list or map can hold.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Slot<'a> {
    pub of: Type<'a>,
    pub nullable: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Type<'a> {
    /// With the values that its enum lists, if it has one. A newer server may allow others.
    String(Vec<&'a str>),
    Int32,
    Int64,
    Number,
    Boolean,
    IntOrString,
    Quantity,
    Any,
    List(Box<Slot<'a>>),
    Map(Box<Slot<'a>>),
    Class(ClassId),
}

impl<'a> Type<'a> {
    /// The type inside all lists and maps.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::List(element) | Self::Map(element) => element.of.innermost(),
            _ => self,
        }
    }

    /// The values of the enum that it is or holds.
    pub fn known_values(&self) -> &[&'a str] {
        match self.innermost() {
            Self::String(values) => values,
            _ => &[],
        }
    }
}
