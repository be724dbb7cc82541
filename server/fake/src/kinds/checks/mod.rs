//! Validation: of any object's metadata, of built-in kinds struct by struct, and of custom
//! resources by their schema.
//!
//! Each area has a table from the name of a struct to its [`Rule`]s. They come from the API
//! reference and from the real server's answers.

mod admission;
mod container;
mod data;
mod definition;
mod job;
mod metadata;
mod networking;
mod placement;
mod pod;
mod policy;
mod rbac;
mod rule;
mod schedule;
mod service;
mod storage;
mod structural;
mod volume;
mod workload;

use std::collections::HashMap;
use std::sync::LazyLock;

use applyd_validation::examine;
use serde_json::Value;

use super::immutable;
use crate::catalog::Typing;
use crate::causes::{Causes, Check};
use crate::go::Struct;
use crate::json::Dotted;
use crate::status::Result;
use crate::write::Write;
use rule::Rule;

type Table = &'static [(&'static str, &'static [Rule])];

static RULES: LazyLock<HashMap<&str, &[Rule]>> = LazyLock::new(|| {
    let tables = [
        admission::RULES,
        container::RULES,
        data::RULES,
        job::RULES,
        networking::RULES,
        placement::RULES,
        pod::RULES,
        policy::RULES,
        rbac::RULES,
        service::RULES,
        storage::RULES,
        volume::RULES,
        workload::RULES,
    ];
    tables.into_iter().flatten().copied().collect()
});

pub fn validate(write: Write, typing: &Typing, object: &Value, live: Option<&Value>) -> Result<()> {
    let resource = write.resource;
    let kind = resource.builtin_kind();
    let mut causes = Causes::default();
    metadata::check(
        kind,
        &mut causes.at("metadata", object.at("metadata")),
        live.map(|it| it.at("metadata")),
    );

    if resource.definition().is_some() {
        let findings = examine(&typing.schema, object, live, &write.options.stop);
        causes.extend(findings.causes);
        for rule in findings.unchecked_rules {
            write.warnings.left_out(format!(
                "cannot evaluate, and has passed over, the rule {rule:.200}"
            ));
        }
    } else {
        let claims = object.items("spec.volumeClaimTemplates");
        typing
            .go
            .inspect_each(object, &mut |structure, path, value| {
                check_struct(structure, &mut causes.at(path, value), claims)
            });
        check_whole(kind, &mut causes.at("", object), live);
    }

    causes.refuse(
        &resource.group,
        &resource.kind,
        object.text("metadata.name"),
    )
}

/// Answers whether the structs inside this one are to be checked. `claims` are the object's claim templates.
fn check_struct(structure: &Struct, it: &mut Check, claims: &[Value]) -> bool {
    let name = structure.name.as_str();
    // A claim template takes the place of the volume that has its name.
    if name == "Volume"
        && claims
            .iter()
            .any(|claim| claim.at("metadata.name") == it.value.at("name"))
    {
        return false;
    }

    if let Some(rules) = RULES.get(name) {
        it.follow(rules, &structure.required_strings, &String::new);
    }

    match name {
        "ObjectMeta" | "JSONSchemaProps" => return false,
        _ if name.ends_with("Status") => return false,
        "PodSpec" => pod::mounts(it, claims),
        _ => {}
    }
    check_by_schema(structure, it);

    // What is in these is only passed on.
    !matches!(
        name,
        "MetricIdentifier" | "EndpointHints" | "VolumeAttachmentSource"
    )
}

/// What depends on the object that is replaced.
fn check_whole(kind: &str, it: &mut Check, live: Option<&Value>) {
    let object = it.value;

    match (kind, live) {
        ("CustomResourceDefinition", _) => definition::check(it, live),
        ("Event", None) => data::new_event(it),
        ("Job", Some(live)) if live.at("status") != object.at("status") => {
            it.each("status", |status| job::status(status, object.at("spec")))
        }
        _ => {}
    }
    if let Some(live) = live {
        immutable::check(kind, it, live);
    }
}

fn check_by_schema(structure: &Struct, it: &mut Check) {
    // The schema calls these required, and means only that they are always written.
    let may_be_empty = ["audience", "message", "value"];
    for field in &structure.required_strings {
        if it.value.text(field).is_empty() && !may_be_empty.contains(&field.as_str()) {
            it.required(field, "");
        }
    }

    for (name, value) in it.value.entries("") {
        let Some(field) = structure
            .fields
            .get(name)
            .filter(|field| !field.choices.is_empty())
        else {
            continue;
        };
        if value == "" && structure.required_strings.contains(name) {
            continue;
        }

        for given in value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
        {
            if given
                .as_str()
                .is_some_and(|text| !field.choices.iter().any(|it| it == text))
            {
                it.unsupported(name, given, &field.choices);
            }
        }
    }
}
