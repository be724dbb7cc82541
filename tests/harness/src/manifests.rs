//! Short ways to write the manifests of a request.

use applyd_api::v1::{FieldPolicy, FieldRule, Manifest, ObjectRef, Recreate};
use serde_json::Value;

/// What can stand for manifests: text, an object, a [`Manifest`], or several of one of these.
pub trait Manifests {
    /// One manifest for each.
    fn manifests(&self) -> Vec<Manifest>;
}

impl Manifests for Manifest {
    fn manifests(&self) -> Vec<Manifest> {
        vec![self.clone()]
    }
}

impl Manifests for str {
    fn manifests(&self) -> Vec<Manifest> {
        vec![manifest(self)]
    }
}

impl Manifests for String {
    fn manifests(&self) -> Vec<Manifest> {
        vec![manifest(self)]
    }
}

impl Manifests for Value {
    fn manifests(&self) -> Vec<Manifest> {
        vec![manifest(self)]
    }
}

impl<T: Manifests + ?Sized> Manifests for &T {
    fn manifests(&self) -> Vec<Manifest> {
        T::manifests(self)
    }
}

impl<T: Manifests, const N: usize> Manifests for [T; N] {
    fn manifests(&self) -> Vec<Manifest> {
        self.iter().flat_map(T::manifests).collect()
    }
}

impl<T: Manifests> Manifests for Vec<T> {
    fn manifests(&self) -> Vec<Manifest> {
        self.iter().flat_map(T::manifests).collect()
    }
}

/// A manifest without options, from text or an object.
pub fn manifest(content: impl ToString) -> Manifest {
    Manifest {
        content: content.to_string(),
        ..Default::default()
    }
}

/// Names an object, with its uid if it has one, but not its resourceVersion.
pub fn reference(object: &Value) -> ObjectRef {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    ObjectRef {
        api_version: text(&object["apiVersion"]),
        kind: text(&object["kind"]),
        namespace: text(&object["metadata"]["namespace"]),
        name: text(&object["metadata"]["name"]),
        uid: text(&object["metadata"]["uid"]),
        resource_version: String::new(),
    }
}

/// Sets the options of a [`Manifest`].
pub trait ManifestOptions: Into<Manifest> {
    /// Names its source.
    fn source(self, source: &str) -> Manifest {
        Manifest {
            source: source.into(),
            ..self.into()
        }
    }

    /// Aims it at a subresource.
    fn subresource(self, subresource: &str) -> Manifest {
        Manifest {
            subresource: subresource.into(),
            ..self.into()
        }
    }

    /// Adds a field rule.
    fn rule(self, path: &str, policy: FieldPolicy) -> Manifest {
        let mut manifest = self.into();
        manifest.rules.push(FieldRule {
            path: path.into(),
            policy: policy.into(),
        });
        manifest
    }

    /// Sets `create_only`.
    fn create_only(self) -> Manifest {
        Manifest {
            create_only: true,
            ..self.into()
        }
    }

    /// Sets `retain`.
    fn retain(self) -> Manifest {
        Manifest {
            retain: true,
            ..self.into()
        }
    }

    /// Adds to `after`.
    fn after(self, name: &str) -> Manifest {
        let mut manifest = self.into();
        manifest.after.push(name.into());
        manifest
    }

    /// Adds to `restart_on`.
    fn restart_on(self, name: &str) -> Manifest {
        let mut manifest = self.into();
        manifest.restart_on.push(name.into());
        manifest
    }

    /// Adds to `watch_fields`.
    fn watch_field(self, path: &str) -> Manifest {
        let mut manifest = self.into();
        manifest.watch_fields.push(path.into());
        manifest
    }

    /// Sets `ready_when`.
    fn ready_when(self, expression: &str) -> Manifest {
        let mut manifest = self.into();
        manifest.ready_when = expression.into();
        manifest
    }

    /// Sets `failed_when`.
    fn failed_when(self, expression: &str) -> Manifest {
        let mut manifest = self.into();
        manifest.failed_when = expression.into();
        manifest
    }

    /// Sets `run_once`.
    fn run_once(self) -> Manifest {
        let mut manifest = self.into();
        manifest.run_once = true;
        manifest
    }

    /// Sets `grow_claims`.
    fn grow_claims(self) -> Manifest {
        let mut manifest = self.into();
        manifest.grow_claims = true;
        manifest
    }

    /// Sets `adopt`.
    fn adopt(self) -> Manifest {
        let mut manifest = self.into();
        manifest.adopt = true;
        manifest
    }

    /// Consents to a recreate, but not to the loss of data.
    fn recreate(self) -> Manifest {
        self.recreate_with(Recreate {
            enabled: true,
            ..Default::default()
        })
    }

    /// Sets `recreate`.
    fn recreate_with(self, recreate: Recreate) -> Manifest {
        Manifest {
            recreate: Some(recreate),
            ..self.into()
        }
    }

    /// Gives the resourceVersion of a live object as the observed one.
    fn observed(self, live: &Value) -> Manifest {
        let version = live["metadata"]["resourceVersion"]
            .as_str()
            .unwrap_or_default();
        Manifest {
            observed_resource_version: version.into(),
            ..self.into()
        }
    }
}

impl ManifestOptions for Manifest {}
