//! What `kubectl get` shows of the built-in kinds, between the name and the age.

use serde_json::Value;

use crate::json::Dotted;

const NONE: &str = "<none>";

/// A heading, and how its cell comes from an object.
pub type Column = (&'static str, Cell);

pub enum Cell {
    /// The text at a path, or else the second.
    Text(&'static str, &'static str),
    Number(&'static str),
    /// The first number out of the second.
    Ratio(&'static str, &'static str),
    /// How many items or keys there are at these paths.
    Count(&'static [&'static str]),
    /// How long ago the time at a path was.
    Since(&'static str),
    Computed(fn(&Value) -> Value),
}
use Cell::{Computed, Count, Number, Ratio, Since, Text};

const READY_REPLICAS: Column = ("Ready", Ratio("status.readyReplicas", "spec.replicas"));

#[rustfmt::skip]
pub fn of(kind: &str) -> &'static [Column] {
    match kind {
        "ConfigMap" => &[("Data", Count(&["data", "binaryData"]))],
        "CronJob" => &[
            ("Schedule", Text("spec.schedule", "")),
            ("Timezone", Text("spec.timeZone", NONE)),
            ("Suspend", Computed(suspension)),
            ("Active", Count(&["status.active"])),
            ("Last Schedule", Since("status.lastScheduleTime")),
        ],
        "DaemonSet" => &[
            ("Desired", Number("status.desiredNumberScheduled")),
            ("Current", Number("status.currentNumberScheduled")),
            ("Ready", Number("status.numberReady")),
            ("Up-to-date", Number("status.updatedNumberScheduled")),
            ("Available", Number("status.numberAvailable")),
            ("Node Selector", Computed(node_selector)),
        ],
        "Deployment" => &[
            READY_REPLICAS,
            ("Up-to-date", Number("status.updatedReplicas")),
            ("Available", Number("status.availableReplicas")),
        ],
        "Ingress" => &[
            ("Class", Text("spec.ingressClassName", NONE)),
            ("Hosts", Computed(hosts)),
            ("Address", Computed(ingress_address)),
            ("Ports", Computed(ingress_ports)),
        ],
        "Job" => &[
            ("Status", Computed(job_status)),
            ("Completions", Ratio("status.succeeded", "spec.completions")),
            ("Duration", Computed(job_duration)),
        ],
        "Lease" => &[("Holder", Text("spec.holderIdentity", ""))],
        "Namespace" => &[("Status", Text("status.phase", ""))],
        "PersistentVolumeClaim" => &[
            ("Status", Computed(phase)),
            ("Volume", Text("spec.volumeName", "")),
            ("Capacity", Text("status.capacity.storage", "")),
            ("Access Modes", Computed(access_modes)),
            ("StorageClass", Text("spec.storageClassName", "")),
            ("VolumeAttributesClass", Text("spec.volumeAttributesClassName", "<unset>")),
        ],
        "Pod" => &[
            ("Ready", Computed(ready_containers)),
            ("Status", Computed(pod_status)),
            ("Restarts", Computed(restarts)),
        ],
        "ReplicaSet" => &[
            ("Desired", Number("spec.replicas")),
            ("Current", Number("status.replicas")),
            ("Ready", Number("status.readyReplicas")),
        ],
        "RoleBinding" | "ClusterRoleBinding" => &[("Role", Computed(role))],
        "Secret" => &[("Type", Text("type", "")), ("Data", Count(&["data"]))],
        "Service" => &[
            ("Type", Text("spec.type", "")),
            ("Cluster-IP", Text("spec.clusterIP", NONE)),
            ("External-IP", Computed(external_address)),
            ("Port(s)", Computed(service_ports)),
        ],
        "ServiceAccount" => &[("Secrets", Count(&["secrets"]))],
        "StatefulSet" => &[READY_REPLICAS],
        _ => &[],
    }
}

impl Cell {
    pub fn of(&self, object: &Value) -> Value {
        match *self {
            Text(path, otherwise) => object.at(path).as_str().unwrap_or(otherwise).into(),
            Number(path) => object.number(path).into(),
            Ratio(part, whole) => {
                format!("{}/{}", object.number(part), object.number(whole)).into()
            }
            Count(paths) => {
                let count = |path: &&str| object.items(path).len() + object.entries(path).count();
                paths.iter().map(count).sum::<usize>().into()
            }
            Since(path) => crate::age::since(object.text(path))
                .unwrap_or(NONE.to_owned())
                .into(),
            Computed(compute) => compute(object),
        }
    }
}

fn joined(parts: impl Iterator<Item = String>, otherwise: &str) -> Value {
    match Vec::from_iter(parts) {
        parts if parts.is_empty() => otherwise.into(),
        parts => parts.join(",").into(),
    }
}

fn text_of(value: &Value) -> String {
    value.text("").to_owned()
}

fn suspension(cron_job: &Value) -> Value {
    if cron_job.is_true("spec.suspend") {
        "True"
    } else {
        "False"
    }
    .into()
}

fn node_selector(workload: &Value) -> Value {
    let labels = workload.entries("spec.template.spec.nodeSelector");
    joined(
        labels.map(|(key, value)| format!("{key}={}", value.text(""))),
        NONE,
    )
}

fn hosts(ingress: &Value) -> Value {
    let hosts = ingress.items("spec.rules").iter().map(|it| it.at("host"));
    joined(hosts.filter(|it| it.is_string()).map(text_of), "*")
}

fn balancers(object: &Value) -> impl Iterator<Item = String> {
    let points = object.items("status.loadBalancer.ingress").iter();
    points.map(|it| text_of(it.at(if it.has("ip") { "ip" } else { "hostname" })))
}

fn ingress_address(ingress: &Value) -> Value {
    joined(balancers(ingress), "")
}

fn ingress_ports(ingress: &Value) -> Value {
    if ingress.has("spec.tls") {
        "80, 443"
    } else {
        "80"
    }
    .into()
}

fn external_address(service: &Value) -> Value {
    let given = service.items("spec.externalIPs").iter().map(text_of);

    match service.text("spec.type") {
        "ExternalName" => service.at("spec.externalName").clone(),
        "LoadBalancer" => joined(balancers(service).chain(given), "<pending>"),
        _ => joined(given, NONE),
    }
}

fn service_ports(service: &Value) -> Value {
    let port = |it: &Value| match (
        it.number("port"),
        it.number("nodePort"),
        it.text("protocol"),
    ) {
        (port, 0, protocol) => format!("{port}/{protocol}"),
        (port, node_port, protocol) => format!("{port}:{node_port}/{protocol}"),
    };
    joined(service.items("spec.ports").iter().map(port), NONE)
}

fn job_status(job: &Value) -> Value {
    let conditions = job.items("status.conditions");
    let holds = |name| {
        conditions
            .iter()
            .any(|it| it.text("type") == name && it.text("status") == "True")
    };

    let ended = ["Complete", "Failed", "Suspended"]
        .into_iter()
        .find(|it| holds(*it));
    ended.unwrap_or("Running").into()
}

fn job_duration(job: &Value) -> Value {
    let [start, end] = ["status.startTime", "status.completionTime"].map(|it| job.text(it));
    let duration = crate::age::between(start, end).or_else(|| crate::age::since(start));
    duration.unwrap_or_default().into()
}

fn phase(object: &Value) -> Value {
    if object.has("metadata.deletionTimestamp") {
        return "Terminating".into();
    }
    object.at("status.phase").clone()
}

fn access_modes(claim: &Value) -> Value {
    let initials = |mode: &Value| match mode.text("") {
        "ReadWriteMany" => "RWX".to_owned(),
        "ReadOnlyMany" => "ROX".to_owned(),
        other => other.replace(char::is_lowercase, ""),
    };
    joined(claim.items("status.accessModes").iter().map(initials), "")
}

fn containers(pod: &Value) -> impl Iterator<Item = &Value> {
    pod.items("status.containerStatuses").iter()
}

fn ready_containers(pod: &Value) -> Value {
    let ready = containers(pod).filter(|it| it.is_true("ready") && it.has("state.running"));
    format!("{}/{}", ready.count(), pod.items("spec.containers").len()).into()
}

fn pod_status(pod: &Value) -> Value {
    let reasons = containers(pod).flat_map(|it| {
        [
            it.at("state.waiting.reason"),
            it.at("state.terminated.reason"),
        ]
    });
    let reason = reasons
        .chain([pod.at("status.reason")])
        .find(|it| it.is_string());

    match reason {
        Some(reason) if !pod.has("metadata.deletionTimestamp") => reason.clone(),
        _ => phase(pod),
    }
}

fn restarts(pod: &Value) -> Value {
    let counts = containers(pod).map(|it| it.number("restartCount"));
    counts.fold(0, i64::saturating_add).to_string().into()
}

fn role(binding: &Value) -> Value {
    format!(
        "{}/{}",
        binding.text("roleRef.kind"),
        binding.text("roleRef.name")
    )
    .into()
}
