//! How an object is named on the command line.

use std::str::FromStr;

use anyhow::{Context, ensure};
use applyd_api::v1::ObjectRef;

/// The API names a kind by its apiVersion. These need none, and also go by kubectl's other names.
const COMMON_KINDS: &[(&str, &str, &[&str])] = &[
    ("v1", "ConfigMap", &["configmaps", "cm"]),
    ("v1", "Namespace", &["namespaces", "ns"]),
    ("v1", "PersistentVolume", &["persistentvolumes", "pv"]),
    (
        "v1",
        "PersistentVolumeClaim",
        &["persistentvolumeclaims", "pvc"],
    ),
    ("v1", "Pod", &["pods", "po"]),
    ("v1", "Secret", &["secrets"]),
    ("v1", "Service", &["services", "svc"]),
    ("v1", "ServiceAccount", &["serviceaccounts", "sa"]),
    ("apps/v1", "DaemonSet", &["daemonsets", "ds"]),
    ("apps/v1", "Deployment", &["deployments", "deploy"]),
    ("apps/v1", "StatefulSet", &["statefulsets", "sts"]),
    ("batch/v1", "CronJob", &["cronjobs", "cj"]),
    ("batch/v1", "Job", &["jobs"]),
    ("networking.k8s.io/v1", "Ingress", &["ingresses", "ing"]),
];

const FORM: &str = "write APIVERSION/KIND/NAME, such as example.com/v1/Database/orders";

/// `apps/v1/Deployment/web`, or `deployment/web` for a common kind.
#[derive(Clone)]
pub struct ObjectName(ObjectRef);

impl ObjectName {
    pub fn within(&self, namespace: &str) -> ObjectRef {
        ObjectRef {
            namespace: namespace.to_owned(),
            ..self.0.clone()
        }
    }
}

impl FromStr for ObjectName {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        ensure!(!text.split('/').any(str::is_empty), FORM);
        let (full_kind, name) = text.rsplit_once('/').context(FORM)?;
        let (api_version, kind) = match full_kind.rsplit_once('/') {
            Some(parts) => parts,
            None => common_kind(full_kind)
                .with_context(|| format!("this kind needs its apiVersion: {FORM}"))?,
        };
        let [api_version, kind, name] = [api_version, kind, name].map(str::to_owned);
        Ok(Self(ObjectRef {
            api_version,
            kind,
            name,
            ..ObjectRef::default()
        }))
    }
}

/// The apiVersion and kind that a word such as `deploy` stands for.
pub fn common_kind(word: &str) -> Option<(&'static str, &'static str)> {
    for (api_version, kind, other_names) in COMMON_KINDS {
        if other_names
            .iter()
            .chain([kind])
            .any(|name| name.eq_ignore_ascii_case(word))
        {
            return Some((api_version, kind));
        }
    }
    None
}
