//! What the path of a request names, before the catalog is asked.

use http::Method;

use super::request::Request;
use crate::access::Right;
use crate::kinds::NAMESPACES;
use crate::selector::FieldSelector;
use crate::status::{Result, Status};

pub struct ResourcePath<'a> {
    pub group: &'a str,
    pub version: &'a str,
    /// A client that is given no namespace may write an empty one, which also stands for all.
    pub namespace: Option<&'a str>,
    pub plural: &'a str,
    /// Empty for a collection.
    pub name: &'a str,
    pub subresource: &'a str,
    /// It has the old form `/watch/...`.
    pub is_watch: bool,
}

impl<'a> ResourcePath<'a> {
    /// None if it names no resource, as for discovery.
    pub fn parse(segments: &[&'a str]) -> Result<Option<Self>> {
        let (group, version, rest) = match segments {
            ["api", version, rest @ ..] if !rest.is_empty() => ("", *version, rest),
            ["apis", group, version, rest @ ..] if !rest.is_empty() && !group.is_empty() => {
                (*group, *version, rest)
            }
            _ => return Ok(None),
        };
        let (is_watch, rest) = match rest {
            ["watch", rest @ ..] if !rest.is_empty() => (true, rest),
            _ => (false, rest),
        };
        let (namespace, rest) = match rest {
            ["namespaces", _, "status" | "finalize"] => (None, rest),
            ["namespaces", namespace, rest @ ..] if !rest.is_empty() => (Some(*namespace), rest),
            _ => (None, rest),
        };
        let (plural, name, subresource) = match *rest {
            [plural] => (plural, "", ""),
            [plural, name] => (plural, name, ""),
            [plural, name, subresource] if !name.is_empty() && !is_watch => {
                (plural, name, subresource)
            }
            _ => return Err(Status::no_such_path()),
        };

        Ok(Some(Self {
            group,
            version,
            namespace,
            plural,
            name,
            subresource,
            is_watch,
        }))
    }

    pub fn verb(&self, request: &Request) -> Result<&'static str> {
        Ok(match (&request.method, self.name) {
            (&Method::GET, _) if self.is_watch => "watch",
            _ if self.is_watch => return Err(Status::method_not_allowed()),
            (&Method::GET, "") if request.flag("watch") => "watch",
            (&Method::GET, "") => "list",
            (&Method::GET, _) => "get",
            (&Method::POST, _) => "create",
            (&Method::PUT, _) => "update",
            (&Method::PATCH, _) => "patch",
            (&Method::DELETE, "") => "deletecollection",
            (&Method::DELETE, _) => "delete",
            _ => return Err(Status::method_not_allowed()),
        })
    }

    /// The right that the request takes.
    pub fn right(&self, verb: &str, request: &Request) -> Right {
        let selected = FieldSelector::name_in(request.parameter("fieldSelector"));
        let name = match (self.name, verb) {
            ("", "list" | "watch") => &selected,
            (name, _) => name,
        };
        // A Namespace counts as being in itself.
        let own_namespace = if self.plural == NAMESPACES && self.group.is_empty() {
            self.name
        } else {
            ""
        };

        Right::new(verb, self.group, self.plural)
            .on_subresource(self.subresource)
            .on(self.namespace.unwrap_or(own_namespace), name)
    }
}
