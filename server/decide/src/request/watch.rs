//! The options of one Watch.

use std::collections::BTreeSet;

use applyd_api::v1::{ApplyError, WatchRequest};

use crate::error::{Detail, invalid};
use crate::features;
use crate::identity::{check_field_manager, check_namespace, parse_group_kind};

/// Each takes a watch of the API server for every kind.
const MOST_NAMESPACES: usize = 1000;

/// `WatchRequest` says what each means.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WatchOptions {
    /// The field manager's name.
    pub manager: String,
    /// Empty for all.
    pub namespaces: BTreeSet<String>,
    /// A group and a kind.
    pub owner_kind: Option<(String, String)>,
    /// Member events are sent.
    pub members: bool,
    /// No call may rely on the stream.
    pub observe_only: bool,
    /// The stream begins with no trigger.
    pub skip_initial_resync: bool,
}

impl WatchOptions {
    /// Fails for a request that is wrong.
    pub fn parse(request: WatchRequest) -> Result<Self, ApplyError> {
        // No `..`: a field that is added to the API cannot be overlooked.
        let WatchRequest {
            field_manager: manager,
            namespaces,
            owner_kind,
            members,
            observe_only,
            required_features,
            skip_initial_resync,
        } = request;

        features::require(&required_features)?;
        check_field_manager(&manager)?;
        if namespaces.len() > MOST_NAMESPACES {
            return Err(invalid(format!(
                "namespaces takes at most {MOST_NAMESPACES}; leave it empty for all"
            )));
        }
        for namespace in &namespaces {
            if namespace.is_empty() {
                return Err(invalid("namespaces has an empty name; give none for all"));
            }
            check_namespace(namespace).map_err(|error| error.about("namespaces"))?;
        }

        Ok(Self {
            manager,
            namespaces: namespaces.into_iter().collect(),
            owner_kind: parse_kind(&owner_kind)?,
            members,
            observe_only,
            skip_initial_resync,
        })
    }

    /// Whether it takes in every namespace that `other` does.
    pub fn spans(&self, other: &Self) -> bool {
        self.namespaces.is_empty()
            || (!other.namespaces.is_empty() && other.namespaces.is_subset(&self.namespaces))
    }
}

fn parse_kind(text: &str) -> Result<Option<(String, String)>, ApplyError> {
    match parse_group_kind(text) {
        None if !text.is_empty() => Err(invalid(
            "owner_kind must be KIND.GROUP, such as Site.example.com",
        )),
        kind => Ok(kind),
    }
}
