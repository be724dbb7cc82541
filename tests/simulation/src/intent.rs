//! The objects that an operator can want, and what it wants of them.

use std::collections::BTreeMap;
use std::fmt;

use applyd_api::v1::{FieldPolicy, FieldRule, Manifest, Recreate};
use serde_json::{Value, json};

use crate::api::{GROUP_VERSION, Object, at};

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
}

impl Member {
    pub const ALL: [Self; 9] = [
        Self::Blue,
        Self::Green,
        Self::Account,
        Self::Login,
        Self::Claim,
        Self::Widget,
        Self::Broker,
        Self::Class,
        Self::Far,
    ];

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
        }
    }

    pub fn uri(self) -> String {
        format!("{}/{}", self.collection(), self.name())
    }

    pub fn can_refer_to_owner(self) -> bool {
        !matches!(self, Self::Class | Self::Far)
    }

    /// The field that changes with the intent.
    pub fn value_in(self, object: &Value) -> &str {
        object.text(match self {
            Self::Blue | Self::Green | Self::Far | Self::Login => "/data/value",
            Self::Widget | Self::Broker => "/spec/value",
            Self::Account | Self::Claim | Self::Class => "/metadata/annotations/value",
        })
    }

    /// The field that has a KEEP_LIVE rule.
    pub fn kept_field(self) -> Option<&'static str> {
        match self {
            Self::Login => Some("/data/password"),
            Self::Widget => Some("/spec/replicas"),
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
        };

        object["metadata"]["name"] = self.name().into();
        object
    }
}

/// Few, so that an intent often returns to an earlier one. They are base64.
pub const VALUES: [&str; 3] = ["val0", "val1", "val2"];

#[derive(Clone, Copy, PartialEq)]
pub struct Wish {
    pub value: &'static str,
    pub retain: bool,
    /// The object is immutable, and is recreated to change its value.
    pub recreate: bool,
}

impl Wish {
    fn manifest(self, member: Member, generated: usize) -> Manifest {
        let mut object = member.object(self.value, generated);
        if self.recreate && member == Member::Login {
            object["immutable"] = true.into();
        }

        let keep_live = |field: &str| FieldRule {
            path: field.replace('/', "."),
            policy: FieldPolicy::KeepLive.into(),
        };
        Manifest {
            content: object.to_string(),
            rules: Vec::from_iter(member.kept_field().map(keep_live)),
            retain: self.retain,
            recreate: Some(Recreate {
                enabled: self.recreate,
                ..Recreate::default()
            }),
            ..Manifest::default()
        }
    }
}

/// What one generation of the owner asks for.
#[derive(Clone, Default)]
pub struct Intent {
    pub members: BTreeMap<Member, Wish>,
    pub allow_data_loss: bool,
    /// It names the Widget, which is not among its members, by its status alone.
    pub writes_status: bool,
}

impl Intent {
    pub fn names(&self, member: Member) -> bool {
        self.members.contains_key(&member) || (self.writes_status && member == Member::Widget)
    }

    pub fn manifests(&self, generated: usize) -> Vec<Manifest> {
        let wishes = self.members.iter();
        let mut manifests: Vec<_> = wishes
            .map(|(it, wish)| wish.manifest(*it, generated))
            .collect();

        if self.writes_status {
            let status = json!({
                "apiVersion": GROUP_VERSION, "kind": "Widget",
                "metadata": {"name": Member::Widget.name()}, "status": {"phase": "Retired"},
            });
            manifests.push(Manifest {
                content: status.to_string(),
                subresource: "status".to_owned(),
                ..Manifest::default()
            });
        }
        manifests
    }
}

impl fmt::Display for Intent {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let wish = |(member, wish): (&Member, &Wish)| {
            let retain = if wish.retain { "(retain)" } else { "" };
            format!("{}={}{retain}", member.name(), wish.value)
        };

        let mut words: Vec<_> = self.members.iter().map(wish).collect();
        if self.writes_status {
            words.push("widget/status".to_owned());
        }
        if self.allow_data_loss {
            words.push("allow_data_loss".to_owned());
        }
        write!(out, "[{}]", words.join(" "))
    }
}
