//! Draws a sequence of requests for one object.

use fastrand::Rng;
use http::Method;
use json_patch::jsonptr::{Pointer, PointerBuf};
use serde_json::{Value, json};

use super::subjects::Subject;
use super::template::{Extent, draw};

const MANAGERS: [&str; 3] = ["ann", "bob", "cy"];
const PLAIN: &str = "application/json";
const APPLY: &str = "application/apply-patch+yaml";
const MERGE: &str = "application/merge-patch+json";
const STRATEGIC: &str = "application/strategic-merge-patch+json";
const JSON_PATCH: &str = "application/json-patch+json";

pub struct Step {
    pub label: &'static str,
    pub method: Method,
    pub content_type: &'static str,
    /// What follows the collection in the URL.
    pub target: String,
    pub query: String,
    pub body: Body,
    /// What follows depends on controllers, which the real server here lacks.
    pub is_last: bool,
}

pub enum Body {
    Given(Value),
    /// Each server's own live object, with this merge patch applied to it by the client.
    LiveWith(Value),
    /// This, with the live object's resourceVersion.
    AtLiveVersion(Value),
}

impl Body {
    pub fn resolve(&self, live: impl FnOnce() -> Option<Value>, fallback: &Value) -> Value {
        let (mut base, patch) = match self {
            Self::Given(body) => return body.clone(),
            Self::LiveWith(patch) => (live().unwrap_or_else(|| fallback.clone()), patch.clone()),
            Self::AtLiveVersion(body) => {
                let version = live().map(|live| live["metadata"]["resourceVersion"].clone());
                (
                    body.clone(),
                    json!({"metadata": {"resourceVersion": version}}),
                )
            }
        };
        json_patch::merge(&mut base, &patch);
        base
    }
}

pub struct Generator<'a> {
    pub subject: &'a Subject,
    pub name: String,
    pub rng: Rng,
}

impl Generator<'_> {
    pub fn sequence(&mut self) -> Vec<Step> {
        let manifest = self.manifest(Extent::Whole);
        let first = match self.rng.u8(..3) {
            0 => Step {
                target: String::new(),
                ..self.step("create", Method::POST, PLAIN, manifest)
            },
            _ => self.step("apply", Method::PATCH, APPLY, manifest),
        };
        let mut steps = vec![first];
        for _ in 1..self.rng.usize(6..=8) {
            let mut step = self.later_step();
            if self.rng.u8(..8) == 0 && step.method != Method::DELETE {
                step.query += "&dryRun=All";
            }
            steps.push(step);
        }
        steps
    }

    fn later_step(&mut self) -> Step {
        let extent = if self.rng.u8(..3) == 0 {
            Extent::Partial
        } else {
            Extent::Whole
        };
        let manifest = self.manifest(extent);
        match self.rng.u8(..100) {
            0..8 => self.replace("replace", manifest),
            8..14 => self.step("merge patch", Method::PATCH, MERGE, manifest),
            14..20 if !self.subject.is_custom() => {
                self.step("strategic patch", Method::PATCH, STRATEGIC, manifest)
            }
            20..24 => self.json_patch(&manifest),
            24..36 if self.subject.status.is_some() => self.status(manifest),
            36..46 if self.subject.scales => self.scale(),
            46..51 => self.delete(),
            51..53 => Step {
                target: String::new(),
                ..self.step("create", Method::POST, PLAIN, manifest)
            },
            53..57 => self.apply("empty apply", self.identity()),
            57..59 => {
                let mut guarded = manifest;
                guarded["metadata"][if self.rng.bool() {
                    "uid"
                } else {
                    "resourceVersion"
                }] = "1".into();
                self.apply("stale apply", guarded)
            }
            _ => self.apply("apply", manifest),
        }
    }

    /// An object with nothing but its kind and name.
    pub fn identity(&self) -> Value {
        let template = &self.subject.manifest;
        json!({"apiVersion": template["apiVersion!"], "kind": template["kind!"], "metadata": {"name": self.name}})
    }

    fn manifest(&mut self, extent: Extent) -> Value {
        let mut manifest = draw(&self.subject.manifest, extent, &mut self.rng);
        manifest["metadata"]["name"] = self.name.as_str().into();
        if let Some(status) = self
            .subject
            .status
            .as_ref()
            .filter(|_| self.rng.u8(..10) == 0)
        {
            manifest["status"] = draw(status, extent, &mut self.rng);
        }
        manifest
    }

    fn step(
        &mut self,
        label: &'static str,
        method: Method,
        content_type: &'static str,
        body: Value,
    ) -> Step {
        let query = format!("fieldManager={}", self.rng.choice(MANAGERS).unwrap());
        let target = format!("/{}", self.name);
        Step {
            label,
            method,
            content_type,
            target,
            query,
            body: Body::Given(body),
            is_last: false,
        }
    }

    fn apply(&mut self, label: &'static str, manifest: Value) -> Step {
        let mut step = self.step(label, Method::PATCH, APPLY, manifest);
        if self.rng.bool() {
            step.query += "&force=true";
        }
        step
    }

    fn replace(&mut self, label: &'static str, manifest: Value) -> Step {
        let body = [
            Body::Given,
            Body::AtLiveVersion,
            Body::LiveWith,
            Body::LiveWith,
        ][self.rng.usize(..4)];
        Step {
            body: body(manifest),
            ..self.step(label, Method::PUT, PLAIN, Value::Null)
        }
    }

    fn json_patch(&mut self, manifest: &Value) -> Step {
        let mut pointers = Vec::new();
        list_pointers(manifest, Pointer::root(), &mut pointers);
        pointers.retain(|pointer| {
            !["/apiVersion", "/kind", "/metadata", "/metadata/name"].contains(&pointer.as_str())
        });
        let operation = match (self.rng.choice(pointers), self.rng.u8(..6)) {
            (None, _) | (_, 0) => {
                json!({"op": "add", "path": "/metadata/managedFields", "value": [{}]})
            }
            (_, 1) => {
                let fields = json!({"f:metadata": {"f:labels": {"f:tier": {}}}, "f:spec": {"f:replicas": {}}});
                let entry = json!({
                    "manager": "ann", "operation": "Apply", "apiVersion": manifest["apiVersion"],
                    "fieldsType": "FieldsV1", "fieldsV1": fields,
                });
                json!({"op": "add", "path": "/metadata/managedFields", "value": [entry]})
            }
            (Some(path), 2 | 3) => json!({"op": "remove", "path": path}),
            (Some(path), _) => {
                let verb = self.rng.choice(["add", "replace"]);
                json!({"op": verb, "value": manifest.pointer(path.as_str()), "path": path})
            }
        };
        self.step("JSON patch", Method::PATCH, JSON_PATCH, json!([operation]))
    }

    fn status(&mut self, manifest: Value) -> Step {
        let mut body = if self.rng.u8(..4) == 0 {
            manifest
        } else {
            self.identity()
        };
        body["status"] = draw(
            self.subject.status.as_ref().unwrap(),
            Extent::Whole,
            &mut self.rng,
        );
        self.subresource("status", body)
    }

    fn scale(&mut self) -> Step {
        let spec = json!({"replicas": self.rng.i32(-1..5)});
        let body = json!({"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": {"name": self.name}, "spec": spec});
        self.subresource("scale", body)
    }

    fn subresource(&mut self, name: &'static str, body: Value) -> Step {
        let step = match self.rng.u8(..4) {
            0 => self.step(name, Method::PATCH, MERGE, body),
            1 => Step {
                body: Body::AtLiveVersion(body),
                ..self.step(name, Method::PUT, PLAIN, Value::Null)
            },
            _ => self.apply(name, body),
        };
        Step {
            target: format!("{}/{name}", step.target),
            ..step
        }
    }

    fn delete(&mut self) -> Step {
        // The real server shuffles a Namespace's finalizers when it adds a policy's.
        let others: &[_] = if self.identity()["kind"] == "Namespace" {
            &[]
        } else {
            &["Foreground", "Orphan"]
        };
        let policy = others.get(self.rng.usize(..8)).unwrap_or(&"Background");
        let mut options = json!({"propagationPolicy": policy});
        let is_last = *policy != "Background" || self.subject.needs_controllers_to_go;
        match self.rng.u8(..8) {
            0 => options["dryRun"] = json!(["All"]),
            1 => options["preconditions"] = json!({"uid": "1"}),
            _ => {}
        }
        Step {
            is_last,
            ..self.step("delete", Method::DELETE, PLAIN, options)
        }
    }
}

fn list_pointers(value: &Value, at: &Pointer, pointers: &mut Vec<PointerBuf>) {
    for (key, child) in value.as_object().into_iter().flatten() {
        let pointer = at.with_trailing_token(key.as_str());
        pointers.push(pointer.clone());
        list_pointers(child, &pointer, pointers);
    }
}
