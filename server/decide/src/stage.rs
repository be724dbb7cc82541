//! Which kinds go before which.

use crate::identity::{CLAIM, CRD, Kind, NAMESPACE, SECRET};

const RBAC: &str = "rbac.authorization.k8s.io";

/// The order in which kinds are applied. They are deleted in reverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// What holds other objects.
    Definitions,
    /// What others refer to.
    Referents,
    /// What refers to those, and what pods need when they start.
    Bindings,
    /// Workloads, and every kind that is not named elsewhere.
    Workloads,
    /// What can block other requests while nothing is behind it yet.
    Gatekeepers,
}

impl Stage {
    /// The stage of a kind.
    pub fn of(kind: &Kind) -> Self {
        match kind.group_kind() {
            NAMESPACE | CRD => Self::Definitions,

            SECRET
            | ("", "ServiceAccount" | "ConfigMap" | "PersistentVolume")
            | ("", "ResourceQuota" | "LimitRange")
            | (RBAC, "Role" | "ClusterRole") => Self::Referents,
            (_, name) if name.ends_with("Class") => Self::Referents,

            CLAIM | ("", "Service") | (RBAC, _) => Self::Bindings,

            ("admissionregistration.k8s.io", _) => Self::Gatekeepers,
            ("apiregistration.k8s.io", _) => Self::Gatekeepers,

            _ => Self::Workloads,
        }
    }
}

/// The objects of one wave are worked on in parallel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wave {
    /// The object's own, or a later one to which an edge has moved it.
    pub stage: Stage,
    /// How many edges lie before the object within that stage.
    depth: usize,
    /// Objects that one edge has moved keep their order among each other.
    own_stage: Stage,
}

impl Wave {
    /// For an object that needs no other.
    pub(crate) fn first(stage: Stage) -> Self {
        Self {
            stage,
            depth: 0,
            own_stage: stage,
        }
    }

    /// For an object that also needs one in the wave `other`.
    pub(crate) fn after(self, other: Self) -> Self {
        self.max(Self {
            depth: other.depth + 1,
            own_stage: self.own_stage,
            ..other
        })
    }
}
