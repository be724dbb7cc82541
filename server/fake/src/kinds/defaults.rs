//! Defaults, by Go struct. A struct that a default adds gets its own defaults in turn.

use std::collections::HashMap;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::gates;
use super::quantities::round_up;
use super::service_type::Feature;
use crate::go::{GoType, Struct};
use crate::json::Dotted;
use crate::names::dns_subdomain;

pub const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";
pub const RBAC: &str = "rbac.authorization.k8s.io";

/// What a field gets whenever it is not set.
static CONSTANT: LazyLock<HashMap<&str, Value>> = LazyLock::new(|| {
    let rolling = "RollingUpdate";
    let mode = json!({"defaultMode": 0o644});
    let webhook = json!({
        "failurePolicy": "Fail", "matchPolicy": "Equivalent", "timeoutSeconds": 10,
        "namespaceSelector": {}, "objectSelector": {},
    });
    HashMap::from([
        (
            "PodSpec",
            json!({
                "dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler",
                "securityContext": {}, "terminationGracePeriodSeconds": 30,
            }),
        ),
        (
            "Container",
            json!({"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}),
        ),
        (
            "Probe",
            json!({"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3}),
        ),
        ("HTTPGetAction", json!({"path": "/", "scheme": "HTTP"})),
        ("GRPCAction", json!({"service": ""})),
        ("ObjectFieldSelector", json!({"apiVersion": "v1"})),
        ("ConfigMapVolumeSource", mode.clone()),
        ("DownwardAPIVolumeSource", mode.clone()),
        ("ProjectedVolumeSource", mode.clone()),
        ("SecretVolumeSource", mode),
        ("HostPathVolumeSource", json!({"type": ""})),
        (
            "ServiceAccountTokenProjection",
            json!({"expirationSeconds": 3600}),
        ),
        (
            "DeploymentSpec",
            json!({"replicas": 1, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600}),
        ),
        ("DeploymentStrategy", json!({"type": rolling})),
        (
            "RollingUpdateDeployment",
            json!({"maxSurge": "25%", "maxUnavailable": "25%"}),
        ),
        ("ReplicaSetSpec", json!({"replicas": 1})),
        (
            "StatefulSetSpec",
            json!({
                "replicas": 1, "revisionHistoryLimit": 10, "podManagementPolicy": "OrderedReady",
                "persistentVolumeClaimRetentionPolicy": {},
            }),
        ),
        (
            "StatefulSetPersistentVolumeClaimRetentionPolicy",
            json!({"whenDeleted": "Retain", "whenScaled": "Retain"}),
        ),
        ("DaemonSetSpec", json!({"revisionHistoryLimit": 10})),
        ("DaemonSetUpdateStrategy", json!({"type": rolling})),
        (
            "RollingUpdateDaemonSet",
            json!({"maxSurge": 0, "maxUnavailable": 1}),
        ),
        (
            "CronJobSpec",
            json!({
                "concurrencyPolicy": "Allow", "suspend": false,
                "successfulJobsHistoryLimit": 3, "failedJobsHistoryLimit": 1,
            }),
        ),
        (
            "ServiceSpec",
            json!({"type": "ClusterIP", "sessionAffinity": "None"}),
        ),
        ("EndpointPort", json!({"protocol": "TCP"})),
        ("NetworkPolicyPort", json!({"protocol": "TCP"})),
        (
            "PersistentVolumeClaimSpec",
            json!({"volumeMode": "Filesystem"}),
        ),
        ("PersistentVolumeClaimStatus", json!({"phase": "Pending"})),
        (
            "PersistentVolumeSpec",
            json!({"volumeMode": "Filesystem", "persistentVolumeReclaimPolicy": "Retain"}),
        ),
        ("PersistentVolumeStatus", json!({"phase": "Pending"})),
        (
            "StorageClass",
            json!({"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"}),
        ),
        (
            "PriorityClass",
            json!({"preemptionPolicy": "PreemptLowerPriority"}),
        ),
        (
            "HorizontalPodAutoscalerSpec",
            json!({"minReplicas": 1, "metrics": [{
                "type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 80}},
            }]}),
        ),
        (
            "MatchResources",
            json!({"matchPolicy": "Equivalent", "namespaceSelector": {}, "objectSelector": {}}),
        ),
        (
            "ValidatingAdmissionPolicySpec",
            json!({"failurePolicy": "Fail"}),
        ),
        ("NamedRuleWithOperations", json!({"scope": "*"})),
        (
            "IngressClassParametersReference",
            json!({"scope": "Cluster"}),
        ),
        (
            "CSIDriverSpec",
            json!({
                "attachRequired": true, "podInfoOnMount": false, "storageCapacity": false, "requiresRepublish": false,
                "seLinuxMount": false, "fsGroupPolicy": "ReadWriteOnceWithFSType", "volumeLifecycleModes": ["Persistent"],
            }),
        ),
        ("NamespaceStatus", json!({"phase": "Active"})),
        ("Secret", json!({"type": "Opaque"})),
        ("MutatingWebhook", webhook.clone()),
        ("ValidatingWebhook", webhook),
        ("RuleWithOperations", json!({"scope": "*"})),
        ("ServiceReference", json!({"port": 443})),
        (
            "CustomResourceDefinitionSpec",
            json!({"conversion": {"strategy": "None"}}),
        ),
    ])
});

/// Gives a decoded request its defaults.
pub fn fill(ty: GoType, object: &mut Value) {
    ty.edit_each(object, &mut fill_struct);
}

/// The server defaults again what it reads back from storage.
pub fn as_stored(ty: GoType, object: &mut Value) {
    ty.edit_each(object, &mut |structure, value| {
        structure.forget_empty_lists(value);
        gates::drop_fields(&structure.name, value);
        fill_struct(structure, value);
    });
}

fn fill_struct(structure: &Struct, value: &mut Value) {
    let constant = CONSTANT
        .get(structure.name.as_str())
        .into_iter()
        .flat_map(|it| it.entries(""));
    for (field, default) in constant.chain(
        structure
            .defaults
            .iter()
            .map(|(field, default)| (field, default)),
    ) {
        if !value.has(field) {
            value.set(field, default.clone());
        }
    }
    match structure.name.as_str() {
        "Pod" => pod(value),
        "PodSpec" => {
            service_account(value);
            round_up(value, &["overhead"]);
        }
        "PodStatus" => pod_addresses(value),
        "ResourceRequirements" | "VolumeResourceRequirements" => {
            round_up(value, &["limits", "requests"])
        }
        "Container" => value.set_if_absent("imagePullPolicy", pull_policy(value.text("image"))),
        "Volume" if value.entries("").all(|(field, _)| field == "name") => {
            value.set("emptyDir", json!({}))
        }
        "DeploymentStrategy" | "DaemonSetUpdateStrategy"
            if value.text("type") == "RollingUpdate" =>
        {
            value.set_if_absent("rollingUpdate", json!({}));
        }
        "DaemonSet"
            if value
                .at("metadata.annotations")
                .get(TEMPLATE_GENERATION)
                .is_none() =>
        {
            value.insert_at("metadata.annotations", TEMPLATE_GENERATION, "0");
        }
        "StatefulSetSpec" => stateful_set(value),
        "Job" => job(value),
        "PodFailurePolicyOnPodConditionsPattern" if value.text("status").is_empty() => {
            value.set("status", "True")
        }
        "ServiceSpec" => service(value),
        "ServicePort" if value.at("targetPort") == 0 || value.at("targetPort") == "" => {
            value.set("targetPort", value.number("port"));
        }
        "LoadBalancerIngress" if value.has("ip") => value.set_if_absent("ipMode", "VIP"),
        "Secret" => fold_string_data(value),
        "Namespace" if value.has("metadata.name") => {
            value.insert_at(
                "metadata.labels",
                "kubernetes.io/metadata.name",
                value.at("metadata.name").clone(),
            );
        }
        "RoleRef" if value.text("apiGroup").is_empty() => value.set("apiGroup", RBAC),
        "Subject" if value.has("name") && matches!(value.text("kind"), "User" | "Group") => {
            value.set_if_absent("apiGroup", RBAC);
        }
        "NetworkPolicySpec" if !value.has("policyTypes") => {
            let types: &[&str] = if value.has("egress") {
                &["Ingress", "Egress"]
            } else {
                &["Ingress"]
            };
            value.set("policyTypes", types);
        }
        "HorizontalPodAutoscalerBehavior" => scaling(value),
        "LimitRangeItem" if value.text("type") == "Container" => container_limits(value),
        "EndpointSlice" => value
            .items_mut("ports")
            .iter_mut()
            .for_each(|it| it.set_if_absent("name", "")),
        "MutatingWebhook" => value.set_if_absent("reinvocationPolicy", "Never"),
        "CustomResourceDefinitionSpec" if !value.text("names.kind").is_empty() => {
            value.set_if_absent("names.singular", value.text("names.kind").to_lowercase());
            value.set_if_absent(
                "names.listKind",
                format!("{}List", value.text("names.kind")),
            );
        }
        _ => {}
    }
}

fn pull_policy(image: &str) -> &'static str {
    let (name, digest) = image.split_once('@').unwrap_or((image, ""));
    let tag = name
        .rsplit('/')
        .next()
        .and_then(|last| last.split_once(':'))
        .map(|(_, tag)| tag);
    let is_latest = tag.map_or(digest.is_empty() && is_repository(name), |tag| {
        tag == "latest"
    });
    if is_latest { "Always" } else { "IfNotPresent" }
}

/// An image that the server cannot read gets no tag from it.
fn is_repository(name: &str) -> bool {
    let (registry, path) = name.split_once('/').unwrap_or(("localhost", name));
    let is_step = |step: &str| dns_subdomain(&step.replace('_', "-")).is_ok();

    is_step(&registry.to_lowercase().replace(':', ".")) && path.split('/').all(is_step)
}

/// These hold for a Pod, and not for a template of one.
fn pod(pod: &mut Value) {
    pod.set_if_absent("spec.enableServiceLinks", true);
    if pod.number("spec.terminationGracePeriodSeconds") < 0 {
        pod.set("spec.terminationGracePeriodSeconds", 1);
    }

    let on_host_network = pod.is_true("spec.hostNetwork");
    for list in ["spec.containers", "spec.initContainers"] {
        for container in pod.items_mut(list) {
            fill_amounts(container, "resources.requests", "resources.limits");
            for port in container
                .items_mut("ports")
                .iter_mut()
                .filter(|_| on_host_network)
            {
                port.set_if_absent("hostPort", port.number("containerPort"));
            }
        }
    }
}

/// Gives the map at `to` the resources that only the one at `from` has.
fn fill_amounts(holder: &mut Value, to: &str, from: &str) {
    for (resource, amount) in holder.at(from).clone().entries("") {
        if holder.at(to).get(resource).is_none() {
            holder.insert_at(to, resource, amount.clone());
        }
    }
}

fn container_limits(item: &mut Value) {
    for (to, from) in [
        ("default", "max"),
        ("defaultRequest", "default"),
        ("defaultRequest", "min"),
    ] {
        fill_amounts(item, to, from);
    }
}

fn scaling(behavior: &mut Value) {
    let policy = |kind, value| json!({"type": kind, "value": value, "periodSeconds": 15});

    behavior.set_if_absent("scaleUp.stabilizationWindowSeconds", 0);
    behavior.set_if_absent(
        "scaleUp.policies",
        json!([policy("Pods", 4), policy("Percent", 100)]),
    );
    behavior.set_if_absent("scaleDown.policies", json!([policy("Percent", 100)]));
    behavior.set_if_absent("scaleUp.selectPolicy", "Max");
    behavior.set_if_absent("scaleDown.selectPolicy", "Max");
}

/// The old field and the new one are always given the same value.
fn service_account(spec: &mut Value) {
    if let Some(name) = spec
        .get("serviceAccountName")
        .or(spec.get("serviceAccount"))
        .cloned()
    {
        spec.set("serviceAccount", name.clone());
        spec.set("serviceAccountName", name);
    }
}

/// `podIP` is the first of `podIPs`, and wins if the two disagree.
fn pod_addresses(status: &mut Value) {
    let first = status.items("podIPs").first().map(|it| it.at("ip").clone());
    if status.has("podIP") && first.as_ref() != status.get("podIP") {
        status.set("podIPs", json!([{"ip": status.at("podIP")}]));
    } else if let Some(first) = first {
        status.set("podIP", first);
    }
}

fn stateful_set(spec: &mut Value) {
    if !spec.has("updateStrategy.type") {
        spec.set("updateStrategy.type", "RollingUpdate");
        spec.set_if_absent("updateStrategy.rollingUpdate", json!({}));
    }
    if spec.text("updateStrategy.type") == "RollingUpdate"
        && spec.has("updateStrategy.rollingUpdate")
    {
        spec.set_if_absent("updateStrategy.rollingUpdate.partition", 0);
    }
    for claim in spec.items_mut("volumeClaimTemplates") {
        claim.set("apiVersion", "v1");
        claim.set("kind", "PersistentVolumeClaim");
    }
}

/// These hold for a Job, and not for a CronJob's template of one.
fn job(job: &mut Value) {
    if !job.has("spec.parallelism") {
        job.set("spec.parallelism", 1);
        job.set_if_absent("spec.completions", 1);
    }
    job.set_if_absent(
        "spec.backoffLimit",
        if job.has("spec.backoffLimitPerIndex") {
            i32::MAX
        } else {
            6
        },
    );
    job.set_if_absent("spec.completionMode", "NonIndexed");
    job.set_if_absent("spec.suspend", false);
    job.set_if_absent("spec.manualSelector", false);
    let replacement = if job.has("spec.podFailurePolicy") {
        "Failed"
    } else {
        "TerminatingOrFailed"
    };
    job.set_if_absent("spec.podReplacementPolicy", replacement);
    if job.has("spec.template.metadata.labels") {
        job.set_if_absent(
            "metadata.labels",
            job.at("spec.template.metadata.labels").clone(),
        );
    }
}

fn service(spec: &mut Value) {
    match spec.text("sessionAffinity") {
        "ClientIP" => spec.set_if_absent("sessionAffinityConfig.clientIP.timeoutSeconds", 10_800),
        _ => drop(spec.unset("sessionAffinityConfig")),
    }
    if Feature::ExternalTraffic.is_in(spec) {
        spec.set_if_absent("externalTrafficPolicy", "Cluster");
    }
    if Feature::Address.is_in(spec) {
        spec.set_if_absent("internalTrafficPolicy", "Cluster");
    }
    if Feature::Balancer.is_in(spec) {
        spec.set_if_absent("allocateLoadBalancerNodePorts", true);
    }
}

fn fold_string_data(secret: &mut Value) {
    for (key, text) in secret.unset("stringData").unwrap_or_default().entries("") {
        secret.insert_at("data", key, BASE64_STANDARD.encode(text.text("")));
    }
}
