//! What the real server does for particular built-in kinds: defaults, admission, validation and
//! the rules on what may change.

pub mod admission;
mod checks;
pub mod defaults;
pub mod immutable;
mod immutable_pod;
pub mod lifecycle;
pub mod names;
mod quantities;
pub mod service;
mod service_type;

pub use checks::validate;

pub const NAMESPACES: &str = "namespaces";
pub const PODS: &str = "pods";
pub const SERVICES: &str = "services";
pub const CLAIMS: &str = "persistentvolumeclaims";
pub const VOLUMES: &str = "persistentvolumes";
pub const CLUSTER_ROLES: &str = "clusterroles.rbac.authorization.k8s.io";
pub const DEFINITIONS: &str = "customresourcedefinitions.apiextensions.k8s.io";
pub const STORAGE_CLASSES: &str = "storageclasses.storage.k8s.io";

pub const CLAIM_PROTECTION: &str = "kubernetes.io/pvc-protection";
pub const VOLUME_PROTECTION: &str = "kubernetes.io/pv-protection";
pub const DEFINITION_CLEANUP: &str = "customresourcecleanup.apiextensions.k8s.io";
