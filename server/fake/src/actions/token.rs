//! A TokenRequest.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::access::token::{self, AUDIENCE, BINDABLE};
use crate::causes::Causes;
use crate::clock;
use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::key::Key;
use crate::status::{Result, Status, not_found};
use crate::stored::Stored;
use crate::write::Write;

const LIFETIME: &str = "spec.expirationSeconds";

pub fn issue(write: Write, cluster: &Cluster, mut request: Value) -> Result<Value> {
    let Write { resource, key, .. } = write;
    request.set_if_absent("metadata.name", key.name.as_str());
    let account = cluster
        .store
        .get(key)
        .ok_or_else(|| resource.not_found(&key.name))?;

    request.set_if_absent(LIFETIME, 3600);
    if request.items("spec.audiences").is_empty() {
        request.set("spec.audiences", json!([AUDIENCE]));
    }
    let mut causes = Causes::default();
    let mut check = causes.at("", &request);
    check.within(LIFETIME, 600, 1 << 32);
    if request.text("metadata.name") != key.name {
        check.invalid("metadata.name", "is not that of the account");
    }
    causes.refuse("authentication.k8s.io", "TokenRequest", "")?;

    let bound = Some(request.at("spec.boundObjectRef")).filter(|it| !it.is_null());
    let bound = bound
        .map(|it| bound_object(cluster, &key.namespace, it))
        .transpose()?;
    let expiry = clock::timestamp().as_second() + request.number(LIFETIME);
    let token = token::issue(
        &account,
        bound.as_deref(),
        request.at("spec.audiences"),
        expiry,
    );

    let expiry = Timestamp::from_second(expiry).map_err(Status::unclassified)?;
    request.set("metadata.creationTimestamp", clock::now());
    request.set(
        "status",
        json!({"token": token, "expirationTimestamp": clock::seconds(expiry)}),
    );
    Ok(request)
}

fn bound_object(cluster: &Cluster, namespace: &str, reference: &Value) -> Result<Stored> {
    let [kind, name] = ["kind", "name"].map(|it| reference.text(it));
    let found = BINDABLE.iter().find(|(bindable, ..)| *bindable == kind);
    let (.., collection) =
        found.ok_or_else(|| Status::bad_request(format!("no token can be bound to a {kind:?}")))?;

    let key = Key::new(
        collection,
        if kind == "Node" { "" } else { namespace },
        name,
    );
    let object = cluster
        .store
        .get(&key)
        .ok_or_else(|| not_found("", collection, name))?;
    if reference.has("uid") && reference.at("uid") != object.at("metadata.uid") {
        return Err(Status::conflict(
            "",
            kind,
            name,
            "it has another uid than the reference",
        ));
    }
    Ok(object)
}
