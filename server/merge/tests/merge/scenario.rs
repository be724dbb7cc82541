//! A custom resource with every sort of map and list, and a way to tell stories about it.

use applyd_merge::{ApplyFailure, ApplyParams, ManagedFields, Path, Schema, UpdateParams};
use serde_json::{Value, json};

pub fn path(text: &str) -> Path {
    text.parse().unwrap()
}

pub fn schema_with(spec: Value) -> Schema {
    let schema = json!({"type": "object", "properties": {
        "spec": spec,
        "status": {"type": "object", "properties": {"phase": {"type": "string"}}},
    }});
    let crd =
        json!({"spec": {"versions": [{"name": "v1", "schema": {"openAPIV3Schema": schema}}]}});
    Schema::from_crd(&crd, "v1").unwrap()
}

pub fn shop_schema() -> Schema {
    let (string, integer) = (json!({"type": "string"}), json!({"type": "integer"}));
    let keyed = |keys: Value, fields: Value| {
        json!({"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": keys,
            "items": {"type": "object", "properties": fields}})
    };
    schema_with(json!({"type": "object", "properties": {
        "replicas": integer,
        "image": string,
        "backup": {"type": "object", "properties": {"hour": integer, "keep": {"type": "integer", "default": 7}}},
        "settings": {"type": "object", "additionalProperties": string},
        "selector": {"type": "object", "additionalProperties": string, "x-kubernetes-map-type": "atomic"},
        "args": {"type": "array", "items": string},
        "tags": {"type": "array", "items": string, "x-kubernetes-list-type": "set"},
        "env": keyed(json!(["name"]), json!({"name": string, "value": string})),
        "ports": keyed(
            json!(["protocol", "port"]),
            json!({"port": integer, "protocol": {"type": "string", "default": "TCP"}, "name": string}),
        ),
        "extra": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
    }}))
}

pub fn shop(spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Shop", "metadata": {"name": "corner"}, "spec": spec})
}

/// One object's life. Each write happens a second after the last.
#[derive(Clone)]
pub struct Scenario {
    pub schema: Schema,
    pub live: Option<Value>,
    subresource: &'static str,
    second: u32,
}

impl Scenario {
    pub fn new() -> Self {
        Self {
            schema: shop_schema(),
            live: None,
            subresource: "",
            second: 0,
        }
    }

    pub fn with_schema(self, schema: Schema) -> Self {
        Self { schema, ..self }
    }

    pub fn through(self, subresource: &'static str) -> Self {
        Self {
            subresource,
            ..self
        }
    }

    fn now(&self) -> String {
        format!("2026-01-01T00:00:{:02}Z", self.second)
    }

    fn ignored(&self) -> [Path; 1] {
        [path(if self.subresource == "status" {
            ".spec"
        } else {
            ".status"
        })]
    }

    fn store(self, object: Value) -> Self {
        Self {
            live: Some(object),
            second: self.second + 1,
            ..self
        }
    }

    pub fn attempt(&self, manager: &str, config: &Value) -> Result<Value, ApplyFailure> {
        self.send(config, |params| {
            self.schema.apply(ApplyParams { manager, ..params })
        })
    }

    fn send<T>(&self, config: &Value, apply: impl FnOnce(ApplyParams) -> T) -> T {
        let (live, subresource, now, ignored) = (
            self.live.as_ref(),
            self.subresource,
            &self.now(),
            &self.ignored(),
        );
        apply(ApplyParams {
            live,
            config,
            manager: "",
            subresource,
            force: false,
            now,
            ignored,
        })
    }

    #[track_caller]
    pub fn apply_object(self, manager: &str, config: Value) -> Self {
        let object = self.attempt(manager, &config).unwrap();
        self.store(object)
    }

    #[track_caller]
    pub fn apply(self, manager: &str, spec: Value) -> Self {
        self.apply_object(manager, shop(spec))
    }

    pub fn force(self, manager: &str, spec: Value) -> Self {
        let object = self.send(&shop(spec), |params| {
            self.schema.apply(ApplyParams {
                manager,
                force: true,
                ..params
            })
        });
        self.store(object.unwrap())
    }

    pub fn update_object(self, manager: &str, object: Value) -> Self {
        let (live, subresource, now, ignored) = (
            self.live.as_ref(),
            self.subresource,
            &self.now(),
            &self.ignored(),
        );
        let object = self.schema.update(UpdateParams {
            live,
            object: &object,
            manager,
            subresource,
            now,
            ignored,
        });
        self.store(object)
    }

    pub fn update(self, manager: &str, spec: Value) -> Self {
        self.update_object(manager, shop(spec))
    }

    pub fn fill_defaults(mut self) -> Self {
        self.schema.fill_defaults(self.live.as_mut().unwrap());
        self
    }

    pub fn object(&self) -> &Value {
        self.live.as_ref().unwrap()
    }

    pub fn owners(&self) -> ManagedFields {
        ManagedFields::of(self.object()).unwrap()
    }

    #[track_caller]
    pub fn expect_spec(self, spec: Value) -> Self {
        assert_eq!(self.object()["spec"], spec);
        self
    }

    #[track_caller]
    pub fn expect_owners<const N: usize>(self, field: &str, names: [&str; N]) -> Self {
        let entries = self
            .owners()
            .entries
            .into_iter()
            .filter(|entry| entry.fields.contains(&path(field)));
        assert_eq!(
            entries.map(|entry| entry.manager.name).collect::<Vec<_>>(),
            names,
            "owners of {field}"
        );
        self
    }

    #[track_caller]
    pub fn expect_refusal(self, manager: &str, spec: Value, message: &str) -> Self {
        assert_eq!(
            self.attempt(manager, &shop(spec)).unwrap_err().to_string(),
            message
        );
        self
    }

    /// Each entry in its stored order, as its manager and the second of its time.
    #[track_caller]
    pub fn expect_entries<const N: usize>(self, expected: [(&str, Option<u32>); N]) -> Self {
        let entries = self.owners().entries;
        let second = |time: &String| time[17..19].parse().unwrap();
        let found: Vec<_> = entries
            .iter()
            .map(|entry| (entry.manager.name.as_str(), entry.time.as_ref().map(second)))
            .collect();
        assert_eq!(found, expected);
        self
    }
}
