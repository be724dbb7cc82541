//! The objects that an operator can want.

use serde_json::{Value, json};

use crate::api::{GROUP_VERSION, Object, STORAGE_CLASS, at};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Member {
    Blue,
    Green,
    /// The only one of its kind, so the inventory changes with it.
    Account,
    /// A Secret with a generated password.
    Login,
    /// It bears data.
    Claim,
    /// A workload, which is scaled by others and takes time to be ready.
    Widget,
    /// A custom resource that is recreated to change it.
    Broker,
    /// Cluster-scoped, so it cannot refer to its owner.
    Class,
    /// In another namespace, so it cannot either.
    Far,
    /// A StatefulSet whose claims grow, and that restarts with Blue and Login.
    Database,
    /// A Job that runs once, and has a TTL.
    Migration,
    /// Two Services with the same node port. No intent has both.
    Door,
    Gate,
    /// A Job that is a Helm hook. No intent has it alone.
    Hook,
}

impl Member {
    pub const ALL: [Self; 14] = [
        Self::Blue,
        Self::Green,
        Self::Account,
        Self::Login,
        Self::Claim,
        Self::Widget,
        Self::Broker,
        Self::Class,
        Self::Far,
        Self::Database,
        Self::Migration,
        Self::Door,
        Self::Gate,
        Self::Hook,
    ];
    /// Those that need no option of a roll-out.
    pub const PLAIN: &[Self] = Self::ALL.split_at(9).0;

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Blue => "blue",
            Self::Green => "green",
            Self::Account => "account",
            Self::Login => "login",
            Self::Claim => "claim",
            Self::Widget => "widget",
            Self::Broker => "broker",
            Self::Class => "class",
            Self::Far => "far",
            Self::Database => "db",
            Self::Migration => "migration",
            Self::Door => "door",
            Self::Gate => "gate",
            Self::Hook => "hook",
        }
    }

    pub fn collection(self) -> &'static str {
        match self {
            Self::Blue | Self::Green => "/api/v1/namespaces/default/configmaps",
            Self::Account => "/api/v1/namespaces/default/serviceaccounts",
            Self::Login => "/api/v1/namespaces/default/secrets",
            Self::Claim => "/api/v1/namespaces/default/persistentvolumeclaims",
            Self::Widget => "/apis/example.com/v1/namespaces/default/widgets",
            Self::Broker => "/apis/example.com/v1/namespaces/default/brokers",
            Self::Class => "/apis/scheduling.k8s.io/v1/priorityclasses",
            Self::Far => "/api/v1/namespaces/kube-public/configmaps",
            Self::Database => "/apis/apps/v1/namespaces/default/statefulsets",
            Self::Migration | Self::Hook => "/apis/batch/v1/namespaces/default/jobs",
            Self::Door | Self::Gate => "/api/v1/namespaces/default/services",
        }
    }

    pub fn uri(self) -> String {
        format!("{}/{}", self.collection(), self.name())
    }

    pub fn can_refer_to_owner(self) -> bool {
        !matches!(self, Self::Class | Self::Far)
    }

    /// As `after` and `restart_on` name it.
    pub fn reference(self) -> String {
        let object = self.object("", 0);
        let kind = object.text("/kind");

        match object.text("/metadata/namespace") {
            "" => format!("{kind}/{}", self.name()),
            namespace => format!("{kind}/{namespace}/{}", self.name()),
        }
    }

    pub fn runs_once(self) -> bool {
        matches!(self, Self::Migration | Self::Hook)
    }

    /// Whether it is not ready as soon as it is applied.
    pub fn takes_time(self) -> bool {
        self.runs_once() || matches!(self, Self::Claim | Self::Widget | Self::Database)
    }

    pub fn restarts_database(self) -> bool {
        matches!(self, Self::Blue | Self::Login)
    }

    /// The member that cannot exist beside it.
    pub fn rival(self) -> Option<Self> {
        match self {
            Self::Door => Some(Self::Gate),
            Self::Gate => Some(Self::Door),
            _ => None,
        }
    }

    /// The field that changes with the intent.
    pub fn value_in(self, object: &Value) -> &str {
        object.text(match self {
            Self::Blue | Self::Green | Self::Far | Self::Login => "/data/value",
            Self::Widget | Self::Broker => "/spec/value",
            Self::Account | Self::Claim | Self::Class | Self::Door | Self::Gate => {
                "/metadata/annotations/value"
            }
            Self::Database | Self::Migration | Self::Hook => {
                "/spec/template/metadata/annotations/value"
            }
        })
    }

    /// The field that has a KEEP_LIVE rule, or that the Database leaves out.
    pub fn kept_field(self) -> Option<&'static str> {
        match self {
            Self::Login => Some("/data/password"),
            Self::Widget | Self::Database => Some("/spec/replicas"),
            Self::Broker => Some("/spec/id"),
            _ => None,
        }
    }

    pub fn kept_in(self, object: &Value) -> Option<&Value> {
        Some(at(object, self.kept_field()?))
    }

    /// `generated` goes into the kept field, so that each call offers another.
    pub fn object(self, value: &str, generated: usize) -> Value {
        let annotated = json!({"annotations": {"value": value}});

        let mut object = match self {
            Self::Blue | Self::Green => {
                json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"value": value}})
            }
            Self::Far => json!({
                "apiVersion": "v1", "kind": "ConfigMap",
                "metadata": {"namespace": "kube-public"}, "data": {"value": value},
            }),
            Self::Account => {
                json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": annotated})
            }
            Self::Login => json!({
                "apiVersion": "v1", "kind": "Secret",
                "data": {"value": value, "password": format!("p{generated:03}")},
            }),
            Self::Claim => json!({
                "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": annotated,
                "spec": {
                    "accessModes": ["ReadWriteOnce"],
                    "resources": {"requests": {"storage": "1Gi"}},
                },
            }),
            Self::Widget => json!({
                "apiVersion": GROUP_VERSION, "kind": "Widget",
                "spec": {"value": value, "replicas": generated},
            }),
            Self::Broker => json!({
                "apiVersion": GROUP_VERSION, "kind": "Broker",
                "spec": {"value": value, "id": generated},
            }),
            Self::Class => json!({
                "apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass",
                "metadata": annotated, "value": 1,
            }),
            Self::Database => stateful_set(value),
            Self::Migration | Self::Hook => job(value),
            Self::Door | Self::Gate => json!({
                "apiVersion": "v1", "kind": "Service", "metadata": annotated,
                "spec": {"type": "NodePort", "ports": [{"port": 80, "nodePort": 30080}]},
            }),
        };

        object["metadata"]["name"] = self.name().into();
        object
    }
}

fn pod_template(value: &str) -> Value {
    json!({
        "metadata": {"annotations": {"value": value}},
        "spec": {"containers": [{"name": "main", "image": "example.com/main:1"}]},
    })
}

fn job(value: &str) -> Value {
    let mut template = pod_template(value);
    template["spec"]["restartPolicy"] = "Never".into();

    json!({"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": template}})
}

/// It leaves its replicas to a scaler, and the size of its claims to the intent.
fn stateful_set(value: &str) -> Value {
    let labels = json!({"app": "db"});
    let mut template = pod_template(value);
    template["metadata"]["labels"] = labels.clone();

    let claim = json!({
        "metadata": {"name": "data"},
        "spec": {"accessModes": ["ReadWriteOnce"], "storageClassName": STORAGE_CLASS},
    });
    json!({
        "apiVersion": "apps/v1", "kind": "StatefulSet",
        "spec": {
            "selector": {"matchLabels": labels},
            "template": template,
            "volumeClaimTemplates": [claim],
        },
    })
}
