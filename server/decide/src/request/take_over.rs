//! The `take_over` of one Apply.

use std::collections::BTreeSet;

use applyd_api::v1::{ApplyError, TakeOver};

use crate::error::{invalid, shortened};
use crate::identity::parse_group_kind;
use crate::managers::{check_patterns, matches_any};

/// Each kind costs a list.
const MOST_NAMES: usize = 100;

/// `TakeOver` says what each means.
#[derive(Clone, Debug, Hash)]
#[non_exhaustive]
pub struct TakeOverOptions {
    /// Names and prefixes, sorted.
    pub managers: Vec<String>,
    /// Groups and kinds.
    pub kinds: BTreeSet<(String, String)>,
}

impl TakeOverOptions {
    /// None without managers.
    pub(super) fn parse(take_over: Option<TakeOver>) -> Result<Option<Self>, ApplyError> {
        let TakeOver {
            mut managers,
            kinds,
        } = take_over.unwrap_or_default();
        if managers.is_empty() {
            return Ok(None);
        }

        if managers.len().max(kinds.len()) > MOST_NAMES {
            let problem = format!("take_over takes at most {MOST_NAMES} managers or kinds");
            return Err(invalid(problem));
        }
        check_patterns("take_over", &managers)?;
        managers.sort();

        let parse = |kind: &String| {
            parse_group_kind(kind).ok_or_else(|| {
                invalid(shortened(format!(
                    "take_over takes kinds such as Ingress.networking.k8s.io or Secret, not {kind:?}"
                )))
            })
        };
        let kinds = kinds.iter().map(parse).collect::<Result<_, _>>()?;
        Ok(Some(Self { managers, kinds }))
    }

    pub(crate) fn is_former(&self, manager: &str) -> bool {
        matches_any(&self.managers, manager)
    }
}
