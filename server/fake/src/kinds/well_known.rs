//! The collections and finalizers that the server treats specially.

pub const NAMESPACES: &str = "namespaces";
pub const PODS: &str = "pods";
pub const SERVICES: &str = "services";
pub const CLAIMS: &str = "persistentvolumeclaims";
pub const VOLUMES: &str = "persistentvolumes";
pub const CLUSTER_ROLES: &str = "clusterroles.rbac.authorization.k8s.io";
pub const CLUSTER_ROLE_BINDINGS: &str = "clusterrolebindings.rbac.authorization.k8s.io";
pub const ROLES: &str = "roles.rbac.authorization.k8s.io";
pub const ROLE_BINDINGS: &str = "rolebindings.rbac.authorization.k8s.io";
pub const ACCOUNTS: &str = "serviceaccounts";
pub const BUDGETS: &str = "poddisruptionbudgets.policy";
pub const EVENTS: &str = "events";
pub const MUTATING_WEBHOOKS: &str = "mutatingwebhookconfigurations.admissionregistration.k8s.io";
pub const VALIDATING_WEBHOOKS: &str =
    "validatingwebhookconfigurations.admissionregistration.k8s.io";
pub const POLICIES: &str = "validatingadmissionpolicies.admissionregistration.k8s.io";
pub const POLICY_BINDINGS: &str = "validatingadmissionpolicybindings.admissionregistration.k8s.io";
pub const DEFINITIONS: &str = "customresourcedefinitions.apiextensions.k8s.io";
pub const STORAGE_CLASSES: &str = "storageclasses.storage.k8s.io";

pub const CLAIM_PROTECTION: &str = "kubernetes.io/pvc-protection";
pub const VOLUME_PROTECTION: &str = "kubernetes.io/pv-protection";
pub const DEFINITION_CLEANUP: &str = "customresourcecleanup.apiextensions.k8s.io";
