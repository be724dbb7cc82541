//! How a flag names an object of the files, or a kind of them.

use std::fmt;
use std::str::FromStr;

use anyhow::{bail, ensure};

use super::inventory::Identity;
use super::object_name::common_kind;

const FORM: &str = "write KIND/NAME or KIND/NAMESPACE/NAME, such as Job/migrate";

/// `KIND` or `KIND.GROUP`, as the user wrote it.
#[derive(Clone)]
pub struct KindSelector(String);

impl KindSelector {
    /// The objects of this kind. There is at least one.
    pub fn find<'a>(&self, objects: &'a [Identity]) -> anyhow::Result<Vec<&'a Identity>> {
        let kind = self.spelled_out(objects);
        let found: Vec<_> = objects.iter().filter(|it| it.is_of(kind)).collect();

        ensure!(!found.is_empty(), "the files hold no {}", self.0);
        Ok(found)
    }

    /// A short name gives way to a kind of the files that is spelled the same.
    fn spelled_out(&self, objects: &[Identity]) -> &str {
        match common_kind(&self.0) {
            Some((_, kind)) if !objects.iter().any(|it| it.is_of(&self.0)) => kind,
            _ => &self.0,
        }
    }
}

/// `KIND/NAME` or `KIND/NAMESPACE/NAME`.
#[derive(Clone)]
pub struct ObjectSelector {
    kind: KindSelector,
    namespace: Option<String>,
    name: String,
}

impl ObjectSelector {
    /// The one object that is meant.
    pub fn find<'a>(&self, objects: &'a [Identity]) -> anyhow::Result<&'a Identity> {
        let kind = self.kind.spelled_out(objects);
        let mut found: Vec<_> = objects
            .iter()
            .filter(|it| it.is_of(kind) && it.name == self.name)
            .collect();

        // Only the service knows the default namespace, so its objects have no longer name.
        let namespace = self.namespace.as_deref().unwrap_or_default();
        if self.namespace.is_some() || found.iter().any(|it| it.namespace.is_empty()) {
            found.retain(|it| it.namespace == namespace);
        }

        // The service accepts an object that is given twice.
        found.dedup();
        match found[..] {
            [only] => Ok(only),
            [] => bail!("the files hold no {self}"),
            _ => bail!("{self} fits several objects; write KIND.GROUP/NAMESPACE/NAME"),
        }
    }

    /// As the API takes it, which knows no short names.
    pub fn spelled_out(&self, objects: &[Identity]) -> String {
        let kind = KindSelector(self.kind.spelled_out(objects).to_owned());

        Self {
            kind,
            ..self.clone()
        }
        .to_string()
    }
}

impl FromStr for ObjectSelector {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let parts: Vec<_> = text.trim().split('/').collect();
        ensure!(!parts.contains(&""), FORM);

        let (kind, namespace, name) = match parts[..] {
            [kind, name] => (kind, None, name),
            [kind, namespace, name] => (kind, Some(namespace), name),
            _ => bail!(FORM),
        };
        Ok(Self {
            kind: KindSelector(kind.to_owned()),
            namespace: namespace.map(str::to_owned),
            name: name.to_owned(),
        })
    }
}

impl fmt::Display for ObjectSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (KindSelector(kind), name) = (&self.kind, &self.name);

        match &self.namespace {
            Some(namespace) => write!(f, "{kind}/{namespace}/{name}"),
            None => write!(f, "{kind}/{name}"),
        }
    }
}

/// One object, or all of a kind.
#[derive(Clone)]
pub enum Selector {
    Kind(KindSelector),
    Object(ObjectSelector),
}

impl FromStr for Selector {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        if text.is_empty() || text.contains('/') {
            return text.parse().map(Self::Object);
        }

        Ok(Self::Kind(KindSelector(text.to_owned())))
    }
}
