//! Finding the object of a call that a name in an option or annotation means.

use std::collections::HashMap;

use applyd_api::v1::ApplyError;

use crate::address::defined_kind;
use crate::error::{invalid, shortened};
use crate::identity::{CRD, GroupKind, Identity};
use crate::item::Item;

pub const DEPENDS_ON: &str = "config.kubernetes.io/depends-on";

/// Where in the request each object, and the CRD of each kind, is.
pub struct Index<'a> {
    items: &'a [Item],
    objects: HashMap<Identity, usize>,
    definitions: HashMap<GroupKind<'a>, usize>,
    /// By the kind in lower case and the name, and then by namespace.
    named: HashMap<(String, &'a str), HashMap<&'a str, Vec<usize>>>,
}

impl<'a> Index<'a> {
    pub fn of(items: &'a [Item]) -> Self {
        let mut index = Self {
            items,
            objects: HashMap::new(),
            definitions: HashMap::new(),
            named: HashMap::new(),
        };
        let names_others = |it: &Item| it.options.after.len() + it.options.restart_on.len() > 0;
        let has_names = items.iter().any(names_others);

        for (item, at) in items.iter().zip(0..).filter(|(it, _)| it.is_object()) {
            let name = &item.name;
            index.objects.insert(name.identity(), at);

            if name.kind.group_kind() == CRD {
                index.definitions.insert(defined_kind(&item.object), at);
            }
            if has_names {
                let key = (name.kind.name.to_lowercase(), name.name.as_str());
                let namespaces = index.named.entry(key).or_default();
                namespaces.entry(&name.namespace).or_default().push(at);
            }
        }
        index
    }

    pub fn object(&self, identity: &Identity) -> Option<usize> {
        self.objects.get(identity).copied()
    }

    pub fn definition(&self, kind: GroupKind) -> Option<usize> {
        self.definitions.get(&kind).copied()
    }

    /// For a name as `depends-on` writes it.
    pub fn dependency(&self, text: &str) -> Result<usize, ApplyError> {
        let identity = match text.split('/').collect::<Vec<_>>()[..] {
            [group, kind, name] => Identity::new((group, kind), "", name),
            [group, "namespaces", namespace, kind, name] => {
                Identity::new((group, kind), namespace, name)
            }
            _ => {
                return Err(invalid(format!(
                    "{DEPENDS_ON} takes GROUP/KIND/NAME or GROUP/namespaces/NS/KIND/NAME"
                )));
            }
        };

        self.object(&identity).ok_or_else(|| {
            invalid(format!(
                "{DEPENDS_ON} names {text:?}, which is not in this call"
            ))
        })
    }

    /// For a name in the `option` of `item`. Without a namespace it is looked
    /// for beside `item`, and then anywhere in the call.
    pub fn named(&self, item: &Item, option: &str, text: &str) -> Result<usize, ApplyError> {
        let refusal = |problem| invalid(shortened(format!("{option} names {text:?}, {problem}")));

        let (kind, namespace, name) = match text.trim().splitn(4, '/').collect::<Vec<_>>()[..] {
            [kind, name] => (kind, None, name),
            [kind, namespace, name] => (kind, Some(namespace), name),
            _ => return Err(refusal("but takes KIND/NAME or KIND/NAMESPACE/NAME")),
        };

        let bare_kind = kind.split('.').next().unwrap_or_default();
        let nowhere = HashMap::new();
        let namespaces = self.named.get(&(bare_kind.to_lowercase(), name));
        let namespaces = namespaces.unwrap_or(&nowhere);

        let candidates: Box<dyn Iterator<Item = &usize>> =
            match namespaces.get(namespace.unwrap_or(&item.name.namespace)) {
                None if namespace.is_none() => Box::new(namespaces.values().flatten()),
                beside => Box::new(beside.into_iter().flatten()),
            };
        let mut found = candidates.filter(|&&it| self.items[it].name.kind.is_named(kind));

        match (found.next(), found.next()) {
            (Some(&only), None) => Ok(only),
            (None, _) => Err(refusal("which is not in this call")),
            _ => Err(refusal(
                "which fits several; write KIND.GROUP/NAMESPACE/NAME",
            )),
        }
    }
}
