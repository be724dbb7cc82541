//! Validation: of any object's metadata, of built-in kinds struct by struct, and of custom
//! resources by their schema.

mod data;
mod definition;
mod metadata;
mod pod;
mod schedule;
mod service;
mod structural;
mod workload;

use std::collections::HashSet;

use applyd_validation::{Stop, validate_until};
use serde_json::Value;

use super::immutable;
use crate::catalog::{Resource, Typing};
use crate::causes::{Causes, Check};
use crate::go::Struct;
use crate::json::Dotted;
use crate::names::{self, Verdict};
use crate::status::Result;

pub fn validate(
    resource: &Resource,
    typing: &Typing,
    object: &Value,
    live: Option<&Value>,
    stop: &Stop,
) -> Result<()> {
    let mut causes = Causes::default();
    let kind = resource.builtin_kind();
    metadata::check(
        kind,
        &mut causes.at("metadata", object.at("metadata")),
        live.map(|it| it.at("metadata")),
    );
    if resource.definition().is_some() {
        causes.extend(validate_until(&typing.schema, object, live, stop));
    } else {
        typing
            .go
            .inspect_each(object, &mut |structure, path, value| {
                check_struct(structure, &mut causes.at(path, value), object)
            });
        if kind == "CustomResourceDefinition" {
            definition::check(&mut causes.at("", object), live);
        }
        if kind == "Job" && live.is_some_and(|live| live.at("status") != object.at("status")) {
            workload::job_status(
                &mut causes.at("status", object.at("status")),
                object.at("spec"),
            );
        }
        if let Some(live) = live {
            immutable::check(kind, &mut causes.at("", object), live);
        }
    }
    causes.refuse(
        &resource.group,
        &resource.kind,
        object.text("metadata.name"),
    )
}

/// Answers whether the structs inside this one are to be checked.
fn check_struct(structure: &Struct, it: &mut Check, object: &Value) -> bool {
    let name = structure.name.as_str();
    match name {
        "ObjectMeta" | "JSONSchemaProps" => return false,
        _ if name.ends_with("Status") => {
            workload::status(name, it);
            return false;
        }
        "PodTemplateSpec" => metadata::template(it),
        "PodSpec" => pod::spec(it, object.items("spec.volumeClaimTemplates")),
        "Container" => pod::container(it),
        "ContainerPort" => it.port_number("containerPort"),
        "EnvVar" => pod::variable(it),
        "EnvVarSource" => pod::variable_source(it),
        "ConfigMapKeySelector" | "SecretKeySelector" | "ConfigMapEnvSource" | "SecretEnvSource" => {
            it.present("name")
        }
        "Probe" | "LifecycleHandler" => pod::handler(it),
        "HTTPGetAction" | "TCPSocketAction" => it.port("port"),
        "ResourceRequirements" => pod::resources(it),
        "Volume" => pod::volume(it),
        "ConfigMapVolumeSource" | "SecretVolumeSource" | "ProjectedVolumeSource" => {
            pod::file_mode(it, "defaultMode");
        }
        "DownwardAPIVolumeSource" | "DownwardAPIProjection" => pod::downward_files(it),
        "KeyToPath" | "DownwardAPIVolumeFile" => pod::file_mode(it, "mode"),
        "DeploymentSpec" | "StatefulSetSpec" | "DaemonSetSpec" | "ReplicaSetSpec" => {
            workload::replicated(it)
        }
        "DeploymentStrategy" | "StatefulSetUpdateStrategy" => workload::strategy(name, it),
        "Job" => workload::job(it),
        "JobSpec" => workload::job_spec(it),
        "CronJob" => workload::cron_job(it),
        "ServiceSpec" => service::spec(it),
        "ConfigMap" => data::config_map(it),
        "Secret" => data::secret(it),
        "PersistentVolumeClaimSpec" => data::claim(it),
        "PolicyRule" => data::policy_rule(it),
        "RoleBinding" | "ClusterRoleBinding" => data::binding(name, it),
        _ => {}
    }
    check_by_schema(structure, it);
    true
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
        for given in value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
        {
            if given
                .as_str()
                .is_some_and(|text| !text.is_empty() && !field.choices.iter().any(|it| it == text))
            {
                it.unsupported(name, given, &field.choices);
            }
        }
    }
}

impl Check<'_> {
    /// Reports text that breaks a naming rule.
    fn spelt(&mut self, field: &str, text: &str, rule: impl Fn(&str) -> Verdict) {
        if let Err(detail) = rule(text) {
            self.invalid_value(field, &text.into(), detail);
        }
    }

    /// Reports the field if it is set and breaks a naming rule.
    fn named(&mut self, field: &str, rule: impl Fn(&str) -> Verdict) {
        let text = self.value.text(field);
        if !text.is_empty() {
            self.spelt(field, text, rule);
        }
    }

    fn labels(&mut self, field: &str, labels: &Value) {
        for (key, value) in labels.entries("") {
            self.spelt(field, key, names::qualified_name);
            self.spelt(field, value.text(""), names::label_value);
        }
    }

    /// Reports the items of a list whose `key` an earlier item has.
    fn unique(&mut self, list: &str, key: &str) {
        let mut seen = HashSet::new();
        for (index, item) in self.value.items(list).iter().enumerate() {
            if !item.text(key).is_empty() && !seen.insert(item.text(key)) {
                self.duplicate(&format!("{list}[{index}].{key}"), item.at(key));
            }
        }
    }

    fn present(&mut self, field: &str) {
        if !self.value.has(field) {
            self.required(field, "");
        }
    }

    fn port_number(&mut self, field: &str) {
        if !(1..=65_535).contains(&self.value.number(field)) {
            self.invalid(field, "must be between 1 and 65535, inclusive");
        }
    }

    /// A port's number or its name.
    fn port(&mut self, field: &str) {
        match self.value.at(field) {
            Value::String(name) => self.spelt(field, name, names::port_name),
            _ => self.port_number(field),
        }
    }
}
