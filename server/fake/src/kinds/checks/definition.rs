//! CustomResourceDefinitions.

use applyd_merge::Schema;
use serde_json::Value;

use super::structural;
use crate::causes::Check;
use crate::json::Dotted;
use crate::kinds::conversion;
use crate::names;

pub fn check(crd: &mut Check, live: Option<&Value>) {
    let whole = crd.value;
    let versions = whole.items("spec.versions");
    for (index, stored) in whole.items("status.storedVersions").iter().enumerate() {
        if !versions.iter().any(|version| version.at("name") == stored) {
            let detail =
                "is not in spec.versions: migrate its objects, and then take it out of this list";
            crd.invalid_value(&format!("status.storedVersions[{index}]"), stored, detail);
        }
    }
    if live.is_some_and(|live| live.at("spec") == whole.at("spec")) {
        return;
    }
    let (plural, group) = (whole.text("spec.names.plural"), whole.text("spec.group"));
    if whole.text("metadata.name") != format!("{plural}.{group}") {
        crd.invalid("metadata.name", format!("has to be {plural}.{group}"));
    }
    if !group.contains('.') {
        crd.invalid("spec.group", "needs a dot");
    }
    crd.named("spec.names.plural", names::service_name);
    crd.one_of("spec.scope", &["Cluster", "Namespaced"]);
    crd.unique("spec.versions", "name");
    if versions
        .iter()
        .filter(|version| version.is_true("storage"))
        .count()
        != 1
    {
        let detail = "need one storage version, no more and no fewer";
        crd.invalid_value(
            "spec.versions",
            &versions.iter().map(|it| it.at("name").clone()).collect(),
            detail,
        );
    }
    approval(crd, group);
    conversion::check(crd, live);
    // The server keeps a schema that all versions share in one place, and names that place in its causes.
    let is_shared = versions
        .iter()
        .zip(versions.iter().skip(1))
        .all(|(a, b)| a.at("schema") == b.at("schema"));
    for (index, version) in versions.iter().enumerate() {
        let place = format!("spec.versions[{index}]");
        crd.inside(&place, version, |version| {
            version.named("name", names::service_name)
        });
        let own_field = format!("{place}.schema.openAPIV3Schema");
        if !version.has("schema.openAPIV3Schema") {
            crd.required(&own_field, "");
        } else if !is_shared {
            schema(crd, &own_field, version);
        } else if index == 0 {
            schema(crd, "spec.validation.openAPIV3Schema", version);
        }
    }
}

/// A CRD in one of Kubernetes' own groups must say who approved it, or that nobody did.
fn approval(crd: &mut Check, group: &str) {
    const KEY: &str = "api-approved.kubernetes.io";
    if ![".k8s.io", ".kubernetes.io"]
        .iter()
        .any(|domain| format!(".{group}").ends_with(domain))
    {
        return;
    }
    let field = format!("metadata.annotations[{KEY}]");
    let demand = format!("{group} belongs to Kubernetes");
    match crd.value.at("metadata.annotations")[KEY]
        .as_str()
        .unwrap_or_default()
    {
        "" => crd.required(&field, &demand),
        text if text.starts_with("unapproved") || text.contains("://") => {}
        text => {
            let detail = format!("{demand}, so this is a URL or begins with \"unapproved\"");
            crd.invalid_value(&field, &text.into(), detail);
        }
    }
}

fn schema(crd: &mut Check, field: &str, version: &Value) {
    let earlier = crd.count();
    crd.inside(
        field,
        version.at("schema.openAPIV3Schema"),
        structural::root,
    );
    if crd.count() > earlier {
        return;
    }
    match Schema::from_crd(crd.value, version.text("name")) {
        Ok(schema) => {
            for flaw in applyd_validation::flaws(&schema) {
                crd.report(
                    &format!("{field}.{}", flaw.field),
                    flaw.reason,
                    flaw.message,
                );
            }
        }
        Err(error) => crd.invalid_value(field, &"object".into(), error),
    }
}
