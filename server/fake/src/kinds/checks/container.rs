//! Containers: their ports, variables, probes, resources and security.

use std::cmp::Ordering;

use applyd_merge::compare_quantities;
use serde_json::Value;

use super::Table;
use super::rule::{Condition::*, Rule::*};
use super::rule::{INT32, Rule};
use crate::causes::Check;
use crate::json::Dotted;
use crate::kinds::syntax::*;
use crate::names::*;
use crate::phrases::ONLY_ONE;

#[rustfmt::skip]
const FIELDS_FOR_VARIABLES: &[&str] = &[
    "metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName",
    "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs",
];
#[rustfmt::skip]
pub const FIELDS_FOR_FILES: &[&str] = &[
    "metadata.annotations", "metadata.labels", "metadata.name", "metadata.namespace", "metadata.uid",
];

const KEY_SELECTOR: &[Rule] = &[
    Required("name"),
    Spelt("name", dns_subdomain),
    Spelt("key", config_key),
];
const ENV_SOURCE: &[Rule] = &[
    Required("name"),
    Spelt("name", |it| {
        dns_subdomain(it.strip_suffix('-').unwrap_or(it))
    }),
];
const PASSES_ONCE: &[Rule] = &[Within("successThreshold", 1, 1)];

#[rustfmt::skip]
pub const RULES: Table = &[
    ("Container", &[
        Spelt("name", dns_label), Required("image"), Unique("ports", "name"),
        Inside("livenessProbe", PASSES_ONCE), Inside("startupProbe", PASSES_ONCE),
        When(Has("readinessProbe"), &[Absent("readinessProbe.terminationGracePeriodSeconds")]),
        Unique("resizePolicy", "resourceName"), Unique("volumeDevices", "name"), By(paths),
    ]),
    ("ContainerPort", &[Spelt("name", port_name), Port("containerPort"), Port("hostPort")]),
    ("ContainerResizePolicy", &[
        OneOf("resourceName", &["cpu", "memory"]), OneOf("restartPolicy", &["NotRequired", "RestartContainer"]),
    ]),
    ("VolumeMount", &[
        Spelt("subPath", descending_path), Spelt("subPathExpr", descending_path), AtMostOne(&["subPath", "subPathExpr"]),
        OneOf("recursiveReadOnly", &["Disabled", "Enabled", "IfPossible"]),
        When(Is("recursiveReadOnly", &["Enabled", "IfPossible"]), &[Required("readOnly"), OneOf("mountPropagation", &["None"])]),
    ]),
    ("VolumeDevice", &[Spelt("devicePath", without_parent_steps)]),

    ("EnvVar", &[Spelt("name", variable_name), By(variable)]),
    ("EnvVarSource", &[By(variable_source)]),
    ("ConfigMapKeySelector", KEY_SELECTOR),
    ("SecretKeySelector", KEY_SELECTOR),
    ("EnvFromSource", &[Spelt("prefix", variable_name), ExactlyOne(&["configMapRef", "secretRef"])]),
    ("ConfigMapEnvSource", ENV_SOURCE),
    ("SecretEnvSource", ENV_SOURCE),
    ("ObjectFieldSelector", &[OneOf("apiVersion", &["v1"])]),
    ("ResourceFieldSelector", &[By(resource_reference)]),

    ("Probe", &[
        ExactlyOne(&["exec", "httpGet", "tcpSocket", "grpc"]), Within("terminationGracePeriodSeconds", 1, i64::MAX),
        Within("initialDelaySeconds", 0, INT32), Within("timeoutSeconds", 0, INT32), Within("periodSeconds", 0, INT32),
        Within("successThreshold", 0, INT32), Within("failureThreshold", 0, INT32),
    ]),
    ("LifecycleHandler", &[ExactlyOne(&["exec", "httpGet", "tcpSocket", "sleep"])]),
    ("ExecAction", &[Required("command")]),
    ("HTTPGetAction", &[Port("port")]),
    ("HTTPHeader", &[Spelt("name", header_name)]),
    ("TCPSocketAction", &[Port("port")]),
    ("GRPCAction", &[Port("port")]),

    ("ResourceRequirements", &[
        Amounts("limits", container_resource), Amounts("requests", container_resource), Unique("claims", ""), By(resources),
    ]),
    ("SecurityContext", &[Within("runAsUser", 0, INT32), Within("runAsGroup", 0, INT32), By(privileges)]),
    ("SeccompProfile", &[
        When(Is("type", &["Localhost"]), &[By(has_profile), Spelt("localhostProfile", descending_path)]),
        When(IsNot("type", &["Localhost"]), &[Absent("localhostProfile")]),
    ]),
    ("AppArmorProfile", &[
        When(Is("type", &["Localhost"]), &[Required("localhostProfile"), Spelt("localhostProfile", not_blank)]),
        When(IsNot("type", &["Localhost"]), &[Absent("localhostProfile")]),
    ]),
];

fn has_profile(profile: &mut Check) {
    if !profile.value.has("localhostProfile") {
        profile.required("localhostProfile", "");
    }
}

fn paths(container: &mut Check) {
    let is_privileged = container.value.is_true("securityContext.privileged");
    let mut seen = std::collections::HashSet::new();

    for (list, path) in [
        ("volumeMounts", "mountPath"),
        ("volumeDevices", "devicePath"),
    ] {
        container.each(list, |it| {
            if !seen.insert(it.value.text(path).to_owned()) {
                it.invalid(path, "another volume is there");
            }
            if it.value.text("mountPropagation") == "Bidirectional" && !is_privileged {
                it.forbidden(
                    "mountPropagation",
                    "Bidirectional is for privileged containers",
                );
            }
        });
    }
}

fn variable(variable: &mut Check) {
    if variable.value.has("value") && variable.value.has("valueFrom") {
        let detail = format!("{} value is", crate::phrases::RULED_OUT);
        variable.invalid_value("valueFrom", &"".into(), detail);
    }
}

fn variable_source(source: &mut Check) {
    match source.value.entries("").count() {
        0 => source.invalid_value("", &"".into(), "needs a source"),
        1 => {}
        _ => source.invalid_value("", &"".into(), format!("takes {ONLY_ONE} source")),
    }
    field_reference(source, source.value, FIELDS_FOR_VARIABLES);
}

pub fn field_reference(source: &mut Check, holder: &Value, supported: &[&str]) {
    let field = "fieldRef.fieldPath";
    let path = match holder.text(field) {
        "spec.host" => "spec.nodeName",
        path => path,
    };

    match path
        .strip_suffix("']")
        .and_then(|path| path.split_once("['"))
    {
        Some(("metadata.annotations", key)) => {
            source.spelt("fieldRef", &key.to_lowercase(), qualified_name)
        }
        Some(("metadata.labels", key)) => source.spelt("fieldRef", key, qualified_name),
        _ if path.is_empty() || supported.contains(&path) => {}
        _ if FIELDS_FOR_VARIABLES.contains(&path) || FIELDS_FOR_FILES.contains(&path) => {
            source.unsupported(field, holder.at(field), supported)
        }
        _ => source.invalid_value(field, holder.at(field), "is no field that a Pod can read"),
    }
}

fn resource_reference(reference: &mut Check) {
    let divisors: &[&str] = match reference.value.text("resource").split_once('.') {
        Some(("limits" | "requests", "cpu")) => &["0", "1m", "1"],
        Some(("limits" | "requests", name))
            if !name.contains('/') && container_resource(name).is_ok() =>
        {
            &[
                "0", "1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi",
                "1Ei",
            ]
        }
        _ => {
            return reference.one_of(
                "resource",
                &[
                    "limits.cpu",
                    "limits.memory",
                    "requests.cpu",
                    "requests.memory",
                ],
            );
        }
    };

    if !divisors.contains(&reference.value.text("divisor")) {
        reference.invalid("divisor", "is no unit of that resource");
    }
}

fn resources(resources: &mut Check) {
    let limits = resources.value.at("limits");
    let is_extended = |name: &str| name.contains('/') && !name.contains("kubernetes.io/");

    for (resource, request) in resources.value.entries("requests") {
        let is_exclusive = is_extended(resource) || resource.starts_with("hugepages-");
        let limit = limits.get(resource).map(|it| it.text(""));

        match limit.and_then(|limit| compare_quantities(request.text(""), limit)) {
            Some(Ordering::Greater) => resources.invalid_value(
                "requests",
                request,
                format!("is above the limit for {resource}"),
            ),
            Some(Ordering::Less) if is_exclusive => resources.invalid_value(
                "requests",
                request,
                format!("has to equal the limit for {resource}"),
            ),
            None if is_exclusive => {
                resources.required("limits", &format!("{resource} cannot be overcommitted"))
            }
            _ => {}
        }
    }

    for (resource, limit) in limits.entries("").filter(|(name, _)| is_extended(name)) {
        if limit.text("").ends_with('m') {
            resources.invalid_value(&format!("limits[{resource}]"), limit, "has to be whole");
        }
    }
}

fn privileges(context: &mut Check) {
    let value = context.value;
    let has_privileges =
        value.is_true("privileged") || value.lists("capabilities.add", "CAP_SYS_ADMIN");

    if has_privileges && value.at("allowPrivilegeEscalation") == false {
        context.invalid(
            "",
            "has the privileges that allowPrivilegeEscalation denies",
        );
    }
}
