//! Pods, and the templates of them.

use std::cmp::Ordering;
use std::collections::HashSet;

use applyd_merge::compare_quantities;
use serde_json::Value;

use crate::causes::Check;
use crate::json::Dotted;
use crate::names;

#[rustfmt::skip]
const FIELDS_FOR_VARIABLES: &[&str] = &[
    "metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName",
    "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs",
];
const FIELDS_FOR_FILES: &[&str] = &[
    "metadata.annotations",
    "metadata.labels",
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
];

/// Each of a StatefulSet's claim templates is a volume too.
pub fn spec(spec: &mut Check, claim_templates: &[Value]) {
    if spec.value.items("containers").is_empty() {
        spec.required("containers", "");
    }
    spec.labels("nodeSelector", spec.value.at("nodeSelector"));
    spec.unique("volumes", "name");
    let claims = claim_templates
        .iter()
        .map(|claim| claim.text("metadata.name"));
    let volumes: HashSet<_> = spec
        .value
        .items("volumes")
        .iter()
        .map(|it| it.text("name"))
        .chain(claims)
        .collect();
    let mut names = HashSet::new();
    for list in ["containers", "initContainers"] {
        for (index, container) in spec.value.items(list).iter().enumerate() {
            if !names.insert(container.text("name")) {
                spec.duplicate(&format!("{list}[{index}].name"), container.at("name"));
            }
            for (position, mount) in container.items("volumeMounts").iter().enumerate() {
                if !volumes.contains(mount.text("name")) {
                    let field = format!("{list}[{index}].volumeMounts[{position}].name");
                    spec.report(
                        &field,
                        "FieldValueNotFound",
                        format!("Not found: {}", mount.at("name")),
                    );
                }
            }
        }
    }
}

pub fn container(container: &mut Check) {
    container.named("name", names::dns_label);
    container.present("image");
    container.unique("ports", "name");
    for (index, port) in container
        .value
        .items("ports")
        .iter()
        .enumerate()
        .filter(|(_, port)| port.has("name"))
    {
        container.spelt(
            &format!("ports[{index}].name"),
            port.text("name"),
            names::port_name,
        );
    }
    let mut paths = HashSet::new();
    for (index, mount) in container.value.items("volumeMounts").iter().enumerate() {
        if !paths.insert(mount.text("mountPath")) {
            let field = format!("volumeMounts[{index}].mountPath");
            container.invalid_value(&field, mount.at("mountPath"), "must be unique");
        }
    }
}

pub fn variable(variable: &mut Check) {
    if variable.value.has("value") && variable.value.has("valueFrom") {
        variable.invalid_value(
            "valueFrom",
            &"".into(),
            "may not be specified when `value` is not empty",
        );
    }
}

pub fn variable_source(source: &mut Check) {
    if source.value.entries("").count() != 1 {
        let detail = "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`";
        source.invalid_value("", &"".into(), detail);
    }
    field_reference(source, source.value, FIELDS_FOR_VARIABLES);
}

pub fn downward_files(source: &mut Check) {
    file_mode(source, "defaultMode");
    for file in source.value.items("items") {
        field_reference(source, file, FIELDS_FOR_FILES);
    }
}

fn field_reference(source: &mut Check, holder: &Value, supported: &[&str]) {
    let field = "fieldRef.fieldPath";
    let path = match holder.text(field) {
        "spec.host" => "spec.nodeName",
        path => path,
    };
    let map = path
        .strip_suffix("']")
        .and_then(|path| path.split_once("['"))
        .map(|(map, _)| map);
    if path.is_empty()
        || supported.contains(&path)
        || matches!(map, Some("metadata.annotations" | "metadata.labels"))
    {
        return;
    }
    if FIELDS_FOR_VARIABLES.contains(&path) || FIELDS_FOR_FILES.contains(&path) {
        source.unsupported(field, holder.at(field), supported);
    } else {
        let detail = format!("error converting fieldPath: field label not supported: {path}");
        source.invalid_value(field, holder.at(field), detail);
    }
}

pub fn handler(handler: &mut Check) {
    let all = ["exec", "httpGet", "tcpSocket", "grpc", "sleep"].into_iter();
    let given: Vec<_> = all.filter(|field| handler.value.has(field)).collect();
    if given.is_empty() {
        handler.required("", "must specify a handler type");
    }
    for extra in given.iter().skip(1) {
        handler.forbidden(extra, "may not specify more than 1 handler type");
    }
}

pub fn resources(resources: &mut Check) {
    for bound in ["limits", "requests"] {
        for (resource, amount) in resources
            .value
            .entries(bound)
            .filter(|(_, it)| it.text("").starts_with('-'))
        {
            resources.invalid_value(
                &format!("{bound}[{resource}]"),
                amount,
                "must be greater than or equal to 0",
            );
        }
    }
    for (resource, request) in resources.value.entries("requests") {
        let Some(limit) = resources
            .value
            .at("limits")
            .get(resource)
            .map(|limit| limit.text(""))
        else {
            continue;
        };
        if compare_quantities(request.text(""), limit) == Some(Ordering::Greater) {
            let detail = format!("must be less than or equal to {resource} limit of {limit}");
            resources.invalid_value("requests", request, detail);
        }
    }
}

pub fn volume(volume: &mut Check) {
    volume.named("name", names::dns_label);
    for (source, name) in [
        ("configMap", "configMap.name"),
        ("secret", "secret.secretName"),
    ] {
        if volume.value.has(source) {
            volume.present(name);
        }
    }
    for (extra, _) in volume
        .value
        .entries("")
        .filter(|(field, _)| *field != "name")
        .skip(1)
    {
        volume.forbidden(extra, "may not specify more than 1 volume type");
    }
}

pub fn file_mode(source: &mut Check, field: &str) {
    if !(0..=0o777).contains(&source.value.number(field)) {
        source.invalid(
            field,
            "must be a number between 0 and 0777 (octal), both inclusive",
        );
    }
}
