//! Nobody grants a right that they lack, unless they may `escalate` or `bind`.

use serde_json::Value;

use super::rbac;
use super::right::Right;
use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::kinds::defaults::RBAC;
use crate::status::{Result, Status, not_found};
use crate::write::Write;

/// A rule grants the product of its lists, which a small body can make huge.
const MOST_RIGHTS: usize = 100_000;
/// No verb, group, resource or name that means anything is longer.
const MOST_BYTES_OF_A_WORD: usize = 512;

pub fn check(
    cluster: &mut Cluster,
    write: Write,
    object: &Value,
    live: Option<&Value>,
) -> Result<()> {
    let Write {
        resource,
        user: Some(user),
        ..
    } = write
    else {
        return Ok(());
    };
    if resource.group != RBAC || live.is_some_and(|it| differs_only_for_collection(object, it)) {
        return Ok(());
    }
    let [namespace, name] = ["metadata.namespace", "metadata.name"].map(|it| object.text(it));
    let refusal = |right: &Right| {
        let why = format!(
            "{:?} {}, so cannot grant that",
            user.name,
            right.as_lacking()
        );
        resource.forbidden(name, why)
    };

    let is_binding = resource.kind.ends_with("Binding");
    let role_key = rbac::role_key(object, namespace);
    let waiver = if is_binding {
        let plural = role_key.collection.split('.').next().unwrap_or_default();
        Right::new("bind", RBAC, plural).on(namespace, &role_key.name)
    } else {
        // A create has no name in its URL, so no rule with names covers it.
        Right::new("escalate", RBAC, &resource.plural).on(namespace, &write.key.name)
    };
    let is_waived = rbac::allows(&cluster.store, user, &waiver);

    let bound = cluster.store.get(&role_key);
    let role = if is_binding {
        bound.as_deref()
    } else {
        Some(object)
    };
    let aggregates = !is_binding && live.into_iter().chain([object]).any(is_aggregated);
    let granted = role.map(|role| granted_by(role, namespace));

    match granted {
        // Holding the rights is less than being allowed to grant any, so that is what counts as used.
        Some(Ok(granted)) if !aggregates => {
            let roles = rbac::roles_of(&cluster.store, user, namespace);
            let is_held = |it: &&Right| user.is_master() || rbac::is_granted(&roles, it);

            let used = match granted.iter().find(|it| !is_held(it)) {
                None => granted.as_slice(),
                Some(_) if is_waived => std::slice::from_ref(&waiver),
                Some(lacking) => return Err(refusal(lacking)),
            };
            used.iter()
                .for_each(|right| cluster.activity.note_right(user, right));
            Ok(())
        }
        _ if is_waived => cluster.authorize(user, &waiver),
        Some(Ok(_)) => Err(refusal(&Right::new("*", "*", "*"))),
        Some(Err(status)) => Err(status),
        None => Err(not_found(RBAC, &waiver.resource, &role_key.name)),
    }
}

fn is_aggregated(role: &Value) -> bool {
    role.has("aggregationRule.clusterRoleSelectors")
}

/// The garbage collector may change these two whatever its rights.
fn differs_only_for_collection(object: &Value, live: &Value) -> bool {
    let mut rest = object.clone();

    for field in ["ownerReferences", "finalizers", "managedFields"] {
        rest.copy_from(live, &format!("metadata.{field}"));
    }
    rest == *live
}

fn granted_by(role: &Value, namespace: &str) -> Result<Vec<Right>> {
    let counts = role.items("rules").iter().map(most_rights_in);
    if counts.fold(0, usize::saturating_add) > MOST_RIGHTS {
        let what = format!(
            "the escalation check of a role with over {MOST_RIGHTS} rights, or with such long words"
        );
        return Err(Status::not_modelled(what));
    }

    let rights = role.items("rules").iter().flat_map(|rule| {
        let texts = move |list| rule.items(list).iter().map(|it| it.text(""));
        let any_name = rule.items("resourceNames").is_empty().then_some("");

        texts("verbs").flat_map(move |verb| {
            let resources = texts("apiGroups").flat_map(move |group| {
                texts("resources").map(move |resource| Right::new(verb, group, resource))
            });
            let named = resources.flat_map(move |right| {
                let names = texts("resourceNames").chain(any_name);
                names.map(move |name| right.clone().on(namespace, name))
            });
            named.chain(texts("nonResourceURLs").map(move |url| Right::on_url(verb, url)))
        })
    });

    Ok(rights.collect())
}

fn most_rights_in(rule: &Value) -> usize {
    let counts = rule.entries("").map(|(_, list)| match list.items("") {
        words
            if words
                .iter()
                .any(|it| it.text("").len() > MOST_BYTES_OF_A_WORD) =>
        {
            usize::MAX
        }
        words => words.len().max(1),
    });
    counts.fold(1, usize::saturating_mul)
}
