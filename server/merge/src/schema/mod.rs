//! Schemas, from a cluster's OpenAPI v3 documents or from a CustomResourceDefinition.

mod definition;
mod keywords;
mod node;
mod openapi;

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
    sync::Arc,
};

use serde::Deserialize;
use serde_json::{Value, value::RawValue};

pub use self::{
    definition::Constraints,
    keywords::{Logic, Range, Rule, Source},
    node::{ListType, Node, Shape},
};
pub(crate) use self::{definition::Definition, node::Form};
use self::{
    definition::{Names, Scope},
    openapi::{GroupVersionKind, OpenApiSchema},
};

/// A schema that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum SchemaError {
    /// The document is not OpenAPI v3 as Kubernetes writes it.
    #[error("unreadable OpenAPI schema: {0}")]
    Unreadable(#[from] serde_json::Error),
    /// The CustomResourceDefinition lacks the version, or a schema for it.
    #[error("the CustomResourceDefinition has no schema for version {0:?}")]
    NoSuchVersion(String),
}

/// The kinds of one group and version.
pub struct SchemaSet {
    definitions: Arc<[Definition]>,
    kinds: HashMap<GroupVersionKind, Root>,
}

#[derive(Clone, Copy)]
struct Root {
    index: usize,
    is_custom: bool,
}

impl SchemaSet {
    /// Reads the document that the API server has at `/openapi/v3/apis/GROUP/VERSION`.
    pub fn from_openapi(document: &[u8]) -> Result<Self, SchemaError> {
        #[derive(Deserialize)]
        struct Document<'a> {
            #[serde(borrow, default)]
            components: Components<'a>,
        }
        // Left as text, so that only one schema at a time exists in its roomy parsed form.
        #[derive(Default, Deserialize)]
        struct Components<'a> {
            #[serde(borrow, default)]
            schemas: BTreeMap<String, &'a RawValue>,
        }

        let schemas = serde_json::from_slice::<Document>(document)?
            .components
            .schemas;
        let names: Names = schemas.keys().map(String::as_str).zip(0..).collect();
        let mut definitions = Vec::with_capacity(schemas.len());
        let mut kinds = HashMap::new();
        for (name, text) in &schemas {
            let mut schema: OpenApiSchema = serde_json::from_str(text.get())?;
            for kind in schema.kinds.drain(..) {
                let root = Root {
                    index: definitions.len(),
                    is_custom: *name == name_in_crd(&kind),
                };
                kinds.insert(kind, root);
            }
            definitions.push(Definition::named(name, schema, &names));
        }
        Ok(Self {
            definitions: definitions.into(),
            kinds,
        })
    }

    /// The schema of one kind. The core group is `""`.
    pub fn kind(&self, group: &str, version: &str, kind: &str) -> Option<Schema> {
        let key = GroupVersionKind {
            group: group.into(),
            version: version.into(),
            kind: kind.into(),
        };
        let root = self.kinds.get(&key)?;
        Some(Schema {
            definitions: self.definitions.clone(),
            root: root.index,
            is_custom: root.is_custom,
            blank: None,
        })
    }
}

/// The API server names a CRD's schema after the reversed group, and any other after its Go
/// package: `io.k8s.networking.gateway.v1.Gateway`, but `io.k8s.api.networking.v1.Ingress`.
fn name_in_crd(kind: &GroupVersionKind) -> String {
    let labels = kind.group.rsplit('.');
    let parts: Vec<&str> = labels.chain([&*kind.version, &*kind.kind]).collect();
    parts.join(".")
}

impl fmt::Debug for SchemaSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.kinds.keys()).finish()
    }
}

/// The schema of one kind, and all that can be done with its objects. It is cheap to clone.
#[derive(Clone)]
pub struct Schema {
    definitions: Arc<[Definition]>,
    root: usize,
    is_custom: bool,
    pub(crate) blank: Option<Arc<Value>>,
}

impl Schema {
    /// The schema of one version of a CustomResourceDefinition, with the `apiVersion`, `kind` and
    /// `metadata` that the API server adds to it.
    pub fn from_crd(crd: &Value, version: &str) -> Result<Self, SchemaError> {
        let mut versions = crd["spec"]["versions"].as_array().into_iter().flatten();
        let schema = versions
            .find(|candidate| candidate["name"] == version)
            .and_then(|version| version["schema"].get("openAPIV3Schema"))
            .ok_or_else(|| SchemaError::NoSuchVersion(version.to_owned()))?;
        Ok(Self {
            is_custom: true,
            ..Self::of_resource(OpenApiSchema::deserialize(schema)?)
        })
    }

    /// The schema for a kind of which only the metadata is known.
    pub fn untyped() -> Self {
        Self::of_resource(OpenApiSchema {
            preserve_unknown_fields: true,
            ..OpenApiSchema::default()
        })
    }

    fn of_resource(mut schema: OpenApiSchema) -> Self {
        schema.json_type = Some("object".to_owned());
        schema.add_object_fields();
        let root = Definition::new(
            schema,
            Scope {
                names: &Names::new(),
                open: false,
            },
        );
        Self {
            definitions: Arc::new([root]),
            root: 0,
            is_custom: false,
            blank: None,
        }
    }

    /// Sets what the server starts from when it creates an object. For a built-in kind that is its
    /// Go type's zero value, such as `{"spec": {}, "status": {}}`, whose parts a creator does not
    /// come to own. Without this it is an empty object, as for custom resources.
    pub fn with_blank(self, blank: Value) -> Self {
        Self {
            blank: Some(Arc::new(blank)),
            ..self
        }
    }

    /// Whether it is known to come from a CustomResourceDefinition.
    pub fn is_custom(&self) -> bool {
        self.is_custom
    }

    /// The schema of the whole object.
    pub fn root(&self) -> Node<'_> {
        self.definitions
            .get(self.root)
            .map_or_else(Node::any, |root| Node::new(&self.definitions, root))
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Schema").field(&self.root()).finish()
    }
}
