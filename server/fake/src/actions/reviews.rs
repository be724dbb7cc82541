//! The reviews: who has a token, and what may a user do.

use serde_json::{Value, json};

use crate::access::token::{self, AUDIENCE};
use crate::access::{Door, Right, User, rbac};
use crate::causes::Causes;
use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::status::{Result, Status};
use crate::write::Write;

pub fn answer(write: Write, cluster: &Cluster, mut review: Value) -> Result<Value> {
    let caller = write.user.ok_or_else(Status::no_such_path)?;
    let spec = review.at("spec");

    let status = match write.resource.kind.as_str() {
        "SelfSubjectReview" => json!({"userInfo": caller.info()}),
        "SelfSubjectRulesReview" => rules(cluster, caller, spec.text("namespace"))?,
        "TokenReview" => holder(cluster, spec)?,
        "SelfSubjectAccessReview" => access(write, cluster, Some(caller), spec)?,
        _ => access(write, cluster, None, spec)?,
    };
    review.set("status", status);
    Ok(review)
}

/// Without a caller, the spec names the user.
fn access(write: Write, cluster: &Cluster, caller: Option<&User>, spec: &Value) -> Result<Value> {
    let (resource, url) = (
        spec.at("resourceAttributes"),
        spec.at("nonResourceAttributes"),
    );
    let mut causes = Causes::default();
    let mut check = causes.at("spec", spec);
    if resource.is_null() == url.is_null() {
        let field = if url.is_null() {
            "resourceAttributes"
        } else {
            "nonResourceAttributes"
        };
        check.invalid(field, "a review is about either a resource or a URL");
    }
    if caller.is_none() && !spec.has("user") && !spec.has("groups") {
        check.invalid("user", "a review needs a user or a group");
    }
    if write.resource.namespaced && resource.text("namespace") != write.key.namespace {
        check.invalid(
            "resourceAttributes.namespace",
            "must be the namespace of the review",
        );
    }
    causes.refuse(&write.resource.group, &write.resource.kind, "")?;

    let right = if resource.is_null() {
        Right::on_url(url.text("verb"), url.text("path"))
    } else {
        Right::new(
            resource.text("verb"),
            resource.text("group"),
            resource.text("resource"),
        )
        .on_subresource(resource.text("subresource"))
        .on(resource.text("namespace"), resource.text("name"))
    };
    let named = User::new(spec.text("user"), &texts(spec, "groups"));
    Ok(json!({"allowed": rbac::allows(&cluster.store, caller.unwrap_or(&named), &right)}))
}

fn rules(cluster: &Cluster, user: &User, namespace: &str) -> Result<Value> {
    if namespace.is_empty() {
        return Err(Status::bad_request(
            "a review of rules needs spec.namespace",
        ));
    }

    let roles = rbac::roles_of(&cluster.store, user, namespace);
    let having = |field| Vec::from_iter(rbac::rules(&roles).filter(|it| it.has(field)));
    Ok(json!({
        "resourceRules": having("resources"), "nonResourceRules": having("nonResourceURLs"), "incomplete": false,
    }))
}

fn holder(cluster: &Cluster, spec: &Value) -> Result<Value> {
    let token = spec.text("token");
    if token.is_empty() {
        return Err(Status::bad_request("a review of a token needs spec.token"));
    }
    let mut audiences = texts(spec, "audiences");
    if audiences.is_empty() {
        audiences.push(AUDIENCE);
    }

    let user = match token::claims(token) {
        Some(claims) => {
            audiences.retain(|it| claims.lists("aud", it));
            token::holder(&cluster.store, &claims, &audiences)
        }
        None => cluster.authenticate(Door::Tls, token),
    };
    Ok(match user {
        Some(user) => json!({"authenticated": true, "user": user.info(), "audiences": audiences}),
        None => json!({"user": {}, "error": "the token is unknown, or no longer holds"}),
    })
}

fn texts<'a>(holder: &'a Value, list: &str) -> Vec<&'a str> {
    holder.items(list).iter().map(|it| it.text("")).collect()
}
