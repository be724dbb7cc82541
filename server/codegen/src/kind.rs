//! The name of a kind of object.

use std::{fmt, str::FromStr};

use crate::Error;

/// A group, version and kind, written as `apps/v1/Deployment` or `v1/Service`.
///
/// Its parts hold only letters, digits and hyphens, and a group also dots between them: they are safe in a URL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind {
    group: String,
    version: String,
    name: String,
}

impl Kind {
    pub(crate) fn new(group: &str, version: &str, name: &str) -> Option<Self> {
        let is_label = |label: &str| {
            (1..=63).contains(&label.len())
                && label
                    .bytes()
                    .all(|c| c.is_ascii_alphanumeric() || c == b'-')
        };
        let valid = (group.is_empty() || group.split('.').all(is_label))
            && is_label(version)
            && is_label(name);
        valid.then(|| Self {
            group: group.to_owned(),
            version: version.to_owned(),
            name: name.to_owned(),
        })
    }

    /// Such as `apps/v1`.
    pub fn api_version(&self) -> String {
        if self.group.is_empty() {
            self.version.clone()
        } else {
            format!("{}/{}", self.group, self.version)
        }
    }

    /// Such as `Deployment`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the API server calls a custom resource's schema, such as `com.example.v1.Database`.
    pub(crate) fn definition_name(&self) -> String {
        let labels: Vec<_> = self
            .group
            .rsplit('.')
            .chain([&*self.version, &*self.name])
            .collect();
        labels.join(".")
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let kind = match text.split('/').collect::<Vec<_>>()[..] {
            [version, name] => Self::new("", version, name),
            [group, version, name] => Self::new(group, version, name),
            _ => None,
        };
        kind.ok_or_else(|| Error::KindSyntax(text.to_owned()))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.api_version(), self.name)
    }
}
