//! CustomResourceDefinitions.

use applyd_merge::Schema;
use serde_json::Value;

use crate::causes::Check;
use crate::json::Dotted;
use crate::kinds::names;

pub fn check(crd: &mut Check, live: Option<&Value>) {
    let whole = crd.value;
    let versions = whole.items("spec.versions");
    for (index, stored) in whole.items("status.storedVersions").iter().enumerate() {
        if !versions.iter().any(|version| version.at("name") == stored) {
            let detail =
                "missing from spec.versions: migrate its objects and remove it from status.storedVersions";
            crd.invalid_value(&format!("status.storedVersions[{index}]"), stored, detail);
        }
    }
    if live.is_some_and(|live| live.at("spec") == whole.at("spec")) {
        return;
    }
    let (plural, group) = (whole.text("spec.names.plural"), whole.text("spec.group"));
    if whole.text("metadata.name") != format!("{plural}.{group}") {
        crd.invalid("metadata.name", "must be spec.names.plural+\".\"+spec.group");
    }
    if !group.contains('.') {
        crd.invalid("spec.group", "should be a domain with at least one dot");
    }
    crd.named("spec.names.plural", names::service_name);
    crd.one_of("spec.scope", &["Cluster", "Namespaced"]);
    crd.unique("spec.versions", "name");
    if versions.iter().filter(|version| version.is_true("storage")).count() != 1 {
        let detail = "must have exactly one version marked as storage version";
        crd.invalid_value(
            "spec.versions",
            &versions.iter().map(|it| it.at("name").clone()).collect(),
            detail,
        );
    }
    for (index, version) in versions.iter().enumerate() {
        crd.inside(&format!("spec.versions[{index}]"), version, |version| self::version(version, whole));
    }
}

fn version(version: &mut Check, crd: &Value) {
    version.named("name", names::service_name);
    let field = "schema.openAPIV3Schema";
    if !version.value.has(field) {
        return version.required(field, "");
    }
    version.inside(field, version.value.at(field), structural);
    if let Err(error) = Schema::from_crd(crd, version.value.text("name")) {
        version.invalid_value(field, &"object".into(), error);
    }
}

/// Every field must have a type, or say that it has none.
fn structural(schema: &mut Check) {
    let value = schema.value;
    let is_open =
        value.is_true("x-kubernetes-preserve-unknown-fields") || value.is_true("x-kubernetes-int-or-string");
    if !value.has("type") && !is_open {
        schema.required("type", "must not be empty for specified fields");
    }
    schema.one_of("type", &["array", "boolean", "integer", "number", "object", "string"]);
    if value.text("type") == "array" && !value.has("items") {
        schema.required("items", "must be specified");
    }
    for (name, property) in value.entries("properties") {
        schema.inside(&format!("properties[{name}]"), property, structural);
    }
    for keyword in ["items", "additionalProperties"] {
        if value.at(keyword).is_object() {
            schema.inside(keyword, value.at(keyword), structural);
        }
    }
}
