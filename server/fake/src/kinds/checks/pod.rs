//! Pods, and the templates of them.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::Table;
use super::metadata;
use super::rule::{Condition::*, Rule::*};
use super::rule::{INT32, Rule};
use crate::causes::Check;
use crate::json::Dotted;
use crate::kinds::syntax::*;
use crate::names::*;

const CONTAINERS: [&str; 2] = ["containers", "initContainers"];
#[rustfmt::skip]
const IPC_SYSCTLS: &[&str] = &["msgmax", "msgmnb", "msgmni", "sem", "shm_rmid_forced", "shmall", "shmmax", "shmmni"];
const TRIMMED_IMAGE: &[Rule] = &[Spelt("image", not_blank)];

#[rustfmt::skip]
pub const RULES: Table = &[
    ("Pod", &[
        Inside("spec.containers", TRIMMED_IMAGE), Inside("spec.initContainers", TRIMMED_IMAGE),
        When(Has("spec.nodeName"), &[Absent("spec.schedulingGates")]),
        When(Lacks("spec.serviceAccountName"), &[Inside("spec.volumes", &[Inside("projected.sources", &[Absent("serviceAccountToken")])])]),
    ]),
    ("PodTemplateSpec", &[By(metadata::template)]),
    ("PodSpec", &[
        Required("containers"), When(Has("containers"), &[Absent("ephemeralContainers")]), By(containers), By(host_ports),
        Inside("containers", &[When(Has("name"), &[Absent("restartPolicy")])]),
        Inside("initContainers", &[
            OneOf("restartPolicy", &["Always"]),
            When(Lacks("restartPolicy"), &[Absent("lifecycle"), Absent("livenessProbe"), Absent("readinessProbe"), Absent("startupProbe")]),
        ]),
        Labels("nodeSelector"), Unique("volumes", "name"), Unique("schedulingGates", "name"), Unique("resourceClaims", "name"),
        Spelt("serviceAccountName", dns_subdomain), Spelt("nodeName", dns_subdomain), Spelt("priorityClassName", dns_subdomain),
        Spelt("runtimeClassName", dns_subdomain), Spelt("hostname", dns_label), Spelt("subdomain", dns_label),
        Within("activeDeadlineSeconds", 1, INT32), Amounts("overhead", container_resource),
        When(Is("dnsPolicy", &["None"]), &[Required("dnsConfig.nameservers")]),
        By(namespaces), By(host_sysctls), By(spread),
    ]),
    ("PodSecurityContext", &[
        Within("runAsUser", 0, INT32), Within("runAsGroup", 0, INT32), Within("fsGroup", 0, INT32),
        Within("supplementalGroups", 0, INT32), Unique("sysctls", "name"), OneOf("seLinuxChangePolicy", &["Recursive"]),
    ]),
    ("Sysctl", &[Spelt("name", sysctl)]),
    ("PodDNSConfig", &[
        Spelt("nameservers", address), Longest("nameservers", 3), Spelt("searches", search_domain), Longest("searches", 32),
    ]),
    ("PodDNSConfigOption", &[Required("name")]),
    ("HostAlias", &[Spelt("ip", address), Spelt("hostnames", dns_subdomain)]),
    ("PodOS", &[OneOf("name", &["linux", "windows"])]),
    ("PodReadinessGate", &[Spelt("conditionType", qualified_name)]),
    ("PodSchedulingGate", &[Spelt("name", qualified_name)]),
    ("PodResourceClaim", &[
        Spelt("name", dns_label), ExactlyOne(&["resourceClaimName", "resourceClaimTemplateName"]),
        Spelt("resourceClaimName", dns_subdomain), Spelt("resourceClaimTemplateName", dns_subdomain),
    ]),
];

/// Each of a StatefulSet's claim templates is a volume too.
pub fn mounts(spec: &mut Check, claim_templates: &[Value]) {
    let volumes = spec.value.items("volumes").iter().map(|it| {
        let is_claim = it.has("persistentVolumeClaim") || it.has("ephemeral");
        (it.text("name"), is_claim)
    });
    let claims = claim_templates
        .iter()
        .map(|claim| (claim.text("metadata.name"), true));
    let is_claim: HashMap<_, _> = volumes.chain(claims).collect();

    for (list, uses) in CONTAINERS
        .iter()
        .flat_map(|it| [(it, "volumeMounts"), (it, "volumeDevices")])
    {
        spec.each(list, |container| {
            container.each(uses, |it| match is_claim.get(it.value.text("name")) {
                None => it.not_found("name", it.value.at("name")),
                Some(false) if uses == "volumeDevices" => {
                    it.invalid("name", "only a claim can be a block device")
                }
                Some(_) => {}
            })
        });
    }
}

fn containers(spec: &mut Check) {
    let pod = spec.value;
    let mut names = HashSet::new();

    for list in CONTAINERS {
        spec.each(list, |it| {
            if !names.insert(it.value.text("name").to_owned()) {
                it.duplicate("name", it.value.at("name"));
            }
            for hook in [
                "lifecycle.postStart.sleep.seconds",
                "lifecycle.preStop.sleep.seconds",
            ] {
                it.within(hook, 0, pod.number("terminationGracePeriodSeconds"));
            }
            it.each("resources.claims", |claim| {
                let name = claim.value.at("name");
                if !pod
                    .items("resourceClaims")
                    .iter()
                    .any(|it| it.at("name") == name)
                {
                    claim.not_found("", name);
                }
            });
        });
    }
}

fn host_ports(spec: &mut Check) {
    let on_host_network = spec.value.is_true("hostNetwork");
    let mut taken = HashSet::new();

    spec.each("containers", |container| {
        container.each("ports", |it| {
            let Some(port) = it.value.get("hostPort") else {
                return;
            };

            if !taken
                .insert(["hostPort", "hostIP", "protocol"].map(|field| it.value.at(field).clone()))
            {
                it.duplicate("hostPort", port);
            }
            if on_host_network && port != it.value.at("containerPort") {
                it.invalid(
                    "hostPort",
                    "has to be the containerPort on the host's network",
                );
            }
        })
    });
}

/// Linux's, which a Pod shares with its node or among its containers.
fn namespaces(spec: &mut Check) {
    if spec.value.is_true("hostPID") && spec.value.is_true("shareProcessNamespace") {
        spec.invalid("shareProcessNamespace", "does not go with hostPID");
    }

    for field in ["hostNetwork", "hostPID", "hostIPC"] {
        if spec.value.at("hostUsers") == false && spec.value.is_true(field) {
            spec.forbidden(field, "takes the host's users");
        }
    }
}

/// In a namespace that the Pod shares with its node, they would change the node.
fn host_sysctls(spec: &mut Check) {
    let pod = spec.value;
    let shared_by = |name: &str| match name.split(['.', '/']).collect::<Vec<_>>()[..] {
        ["net", _, ..] => Some("hostNetwork"),
        ["fs", "mqueue", _, ..] => Some("hostIPC"),
        ["kernel", name] if IPC_SYSCTLS.contains(&name) => Some("hostIPC"),
        _ => None,
    };

    spec.each("securityContext.sysctls", |it| {
        if let Some(field) = shared_by(it.value.text("name")).filter(|it| pod.is_true(it)) {
            it.invalid("name", format!("does not go with {field}"));
        }
    });
}

fn spread(spec: &mut Check) {
    let mut seen = HashSet::new();

    spec.each("topologySpreadConstraints", |it| {
        if !seen
            .insert(["topologyKey", "whenUnsatisfiable"].map(|field| it.value.at(field).clone()))
        {
            it.duplicate("topologyKey", it.value.at("topologyKey"));
        }
    });
}
