//! Objects as the rows of a Table, which `kubectl get` asks for.

use jsonpath_rust::JsonPath;
use serde_json::{Value, json};

use super::reply::{Form, JSON};
use super::request::Request;
use crate::age;
use crate::catalog::Resource;
use crate::json::Dotted;
use crate::kinds::columns;

/// What each row has of its object, beside its cells.
#[derive(Clone, Copy)]
pub struct Table(Option<Form>);

/// A column's definition, and its cell for an object.
type Column<'a> = (Value, Box<dyn Fn(&Value) -> Value + 'a>);

impl Table {
    /// None unless the client would rather have one than anything else that is offered.
    pub fn asked(request: &Request) -> Option<Self> {
        let is_table = |choice: &Vec<&str>| {
            [JSON, "as=Table", "v=v1"]
                .iter()
                .all(|it| choice.contains(it))
        };
        let mut choices = request.accepted();
        let first = choices.find(|it| is_table(it) || Form::offered(it).is_some());

        first
            .filter(is_table)
            .map(|_| match request.parameter("includeObject") {
                "None" => Self(None),
                "Object" => Self(Some(Form::Whole)),
                _ => Self(Some(Form::Metadata)),
            })
    }

    pub fn of_one(self, resource: &Resource, object: Value) -> Value {
        let metadata = json!({"resourceVersion": object.at("metadata.resourceVersion")});
        self.of(resource, metadata, vec![object])
    }

    pub fn of_list(self, resource: &Resource, mut list: Value) -> Value {
        let mut objects = Vec::from_iter(list.items_mut("items").iter_mut().map(Value::take));
        for object in &mut objects {
            object.set("apiVersion", resource.api_version.as_str());
            object.set("kind", resource.kind.as_str());
        }

        self.of(resource, list.at("metadata").clone(), objects)
    }

    fn of(self, resource: &Resource, metadata: Value, objects: Vec<Value>) -> Value {
        let (definitions, cells): (Vec<_>, Vec<_>) = columns_of(resource).into_iter().unzip();
        let row = |object: Value| {
            let cells = Value::from_iter(cells.iter().map(|cell| cell(&object)));
            json!({"cells": cells, "object": self.0.map(|form| form.of(object))})
        };

        json!({
            "apiVersion": "meta.k8s.io/v1", "kind": "Table", "metadata": metadata,
            "columnDefinitions": definitions, "rows": Value::from_iter(objects.into_iter().map(row)),
        })
    }
}

fn definition(name: &str, ty: &str, format: &str, priority: i64) -> Value {
    json!({"name": name, "type": ty, "format": format, "description": "", "priority": priority})
}

fn columns_of(resource: &Resource) -> Vec<Column<'_>> {
    let name = |object: &Value| object.at("metadata.name").clone();
    let mut all: Vec<Column> = vec![(definition("Name", "string", "name", 0), Box::new(name))];

    let version = resource
        .definition()
        .and_then(|it| it.version(&resource.api_version));
    let declared = version.map_or(&[][..], |it| it.declared.items("additionalPrinterColumns"));
    if !declared.is_empty() {
        all.extend(declared.iter().map(declared_column));
        return all;
    }

    for (name, cell) in columns::of(resource.builtin_kind()) {
        all.push((
            definition(name, "string", "", 0),
            Box::new(|object| cell.of(object)),
        ));
    }
    let age = |object: &Value| age::since(object.text("metadata.creationTimestamp")).into();
    all.push((definition("Age", "string", "", 0), Box::new(age)));
    all
}

/// One of a CRD's. A value of another type than the column's leaves its cell empty.
fn declared_column(column: &Value) -> Column<'_> {
    let (ty, path) = (column.text("type"), standard_path(column.text("jsonPath")));

    let cell = move |object: &Value| {
        let found = object.query(&path).unwrap_or_default();
        match (ty, found.first().copied().unwrap_or(&Value::Null)) {
            ("date", Value::String(time)) => {
                age::since(time).unwrap_or("<invalid>".to_owned()).into()
            }
            ("integer", Value::Number(it)) => {
                it.as_i64().or(it.as_f64().map(|it| it as i64)).into()
            }
            ("string", it @ (Value::String(_) | Value::Null))
            | ("number", it @ Value::Number(_))
            | ("boolean", it @ Value::Bool(_)) => it.clone(),
            ("string", other) => other.to_string().into(),
            _ => Value::Null,
        }
    };
    let definition = definition(
        column.text("name"),
        ty,
        column.text("format"),
        column.number("priority"),
    );
    (definition, Box::new(cell))
}

/// Kubernetes lets a name after a dot have any characters, and escapes its dots.
/// RFC 9535 wants such a name in brackets.
fn standard_path(path: &str) -> String {
    let mut standard = String::from("$");

    for part in path.split_inclusive(']') {
        let (names, brackets) = part.split_at(part.find('[').unwrap_or(part.len()));
        let names = names.replace("\\.", "\0");

        for name in names.split('.').filter(|it| !it.is_empty()) {
            standard += &format!("['{}']", name.replace('\0', "."));
        }
        standard += brackets;
    }
    standard
}
