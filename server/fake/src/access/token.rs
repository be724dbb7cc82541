//! Service accounts' tokens. They have a JWT's shape and no signature: plain HTTP lets everyone in anyway.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::user::{User, account_name};
use crate::clock;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::ACCOUNTS;
use crate::store::Store;

/// The issuer, and the audience that the API server itself is.
pub const AUDIENCE: &str = "https://kubernetes.default.svc";
const HEADER: &str = r#"{"alg":"none","kid":"applyd-fake"}"#;

/// The kinds that a token can be bound to, each with its claim and its collection.
pub const BINDABLE: [(&str, &str, &str); 4] = [
    ("Node", "node", "nodes"),
    ("Pod", "pod", "pods"),
    ("Secret", "secret", "secrets"),
    ("ServiceAccount", "serviceaccount", ACCOUNTS),
];

/// It holds until `expiry`, and while the account and the `bound` object exist.
pub fn issue(account: &Value, bound: Option<&Value>, audiences: &Value, expiry: i64) -> String {
    let [namespace, name] = ["metadata.namespace", "metadata.name"].map(|it| account.text(it));

    let mut objects = json!({"namespace": namespace});
    for object in bound.into_iter().chain([account]) {
        let identity =
            json!({"name": object.at("metadata.name"), "uid": object.at("metadata.uid")});
        objects.set(&object.text("kind").to_lowercase(), identity);
    }

    let claims = json!({
        "iss": AUDIENCE, "sub": account_name(namespace, name), "aud": audiences,
        "iat": clock::timestamp().as_second(), "exp": expiry, "kubernetes.io": objects,
    });
    let [header, claims] =
        [HEADER, &claims.to_string()].map(|it| BASE64_URL_SAFE_NO_PAD.encode(it));
    format!("{header}.{claims}.")
}

/// The claims of a token that the fake has issued.
pub fn claims(token: &str) -> Option<Value> {
    let mut parts = token
        .split('.')
        .map(|it| BASE64_URL_SAFE_NO_PAD.decode(it).ok());

    parts.next()?.filter(|header| header == HEADER.as_bytes())?;
    serde_json::from_slice(&parts.next()??).ok()
}

/// Its account, if it still holds for one of the audiences.
pub fn holder(store: &Store, claims: &Value, audiences: &[&str]) -> Option<User> {
    let objects = claims.get("kubernetes.io")?;
    let find = |claim: &str, collection: &str| {
        let namespace = if claim == "node" {
            ""
        } else {
            objects.text("namespace")
        };
        let found = store.get(&Key::new(
            collection,
            namespace,
            objects.at(claim).text("name"),
        ));
        found.filter(|it| it.at("metadata.uid") == objects.at(claim).at("uid"))
    };

    let mut bound = BINDABLE.iter().filter(|(_, claim, _)| objects.has(claim));
    let holds = claims.number("exp") > clock::timestamp().as_second()
        && audiences.iter().any(|it| claims.lists("aud", it))
        && bound.all(|(_, claim, collection)| find(claim, collection).is_some());

    let account = find("serviceaccount", ACCOUNTS).filter(|_| holds)?;
    Some(User::of_account(&account))
}
