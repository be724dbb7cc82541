//! The fields that a default 1.34 server drops, because their feature gates are off.

use serde_json::Value;

use crate::json::Dotted;

#[rustfmt::skip]
pub fn drop_fields(structure: &str, value: &mut Value) {
    let fields: &[&str] = match structure {
        "Container" => &["restartPolicyRules"],
        "EnvVarSource" => &["fileKeyRef"],
        "HPAScalingRules" => &["tolerance"],
        "LeaseSpec" => &["preferredHolder", "strategy"],
        "Lifecycle" => &["stopSignal"],
        "PodSpec" => &["hostnameOverride"],
        "RollingUpdateStatefulSetStrategy" => &["maxUnavailable"],
        "Volume" => &["image"],
        "VolumeProjection" => &["clusterTrustBundle", "podCertificate"],
        _ => &[],
    };

    for field in fields {
        value.unset(field);
    }
}
