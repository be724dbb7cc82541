//! Keyword dataclasses, in a module for each package.

use std::collections::BTreeSet;

use crate::{
    Files, MARK,
    identifier::{Scope, snake},
    model::{Class, ClassId, Field, Slot, Type},
    naming::Library,
    text::{self, Astral},
};

const RUNTIME: &str = include_str!("../runtime/python/_runtime.py");
const INIT: &str = include_str!("../runtime/python/__init__.py");

const RESERVED_CLASSES: &str =
    "Any ApplyConfiguration False IntOrString Literal None Null Quantity True";

/// Keywords, what the base class defines, and the built-in types, which a field would hide from later annotations.
const RESERVED_FIELDS: &str = "and as assert async await break class continue def del elif else except finally for \
    from global if import in is lambda nonlocal not or pass raise return try while with yield \
    extra_fields from_manifest self to_manifest bool dict float int list str";

const IMPORTS: &str = "# ruff: noqa
# fmt: off

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from ._runtime import ApplyConfiguration, IntOrString, Null, Quantity, wire as _wire
";

pub fn files(classes: Vec<Class>) -> Files {
    let library = Library::new(classes, RESERVED_CLASSES);
    let mut files = Files::from([
        ("__init__.py".into(), INIT.into()),
        ("_runtime.py".into(), RUNTIME.into()),
    ]);
    for (package, ids) in &library.packages {
        let module = Module {
            library: &library,
            package,
        };
        let classes: String = ids.iter().map(|&id| module.class(id)).collect();
        files.insert(
            format!("{package}.py"),
            format!("{IMPORTS}{}{classes}", module.imports(ids)),
        );
    }
    files
        .into_iter()
        .map(|(path, text)| (path, format!("# {MARK}\n{text}")))
        .collect()
}

struct Module<'a> {
    library: &'a Library<'a>,
    package: &'a str,
}

impl Module<'_> {
    /// Under names that no field can have.
    fn imports(&self, ids: &[ClassId]) -> String {
        let fields = ids.iter().flat_map(|&id| &self.library.classes[id].fields);
        let packages = fields.filter_map(|field| match field.slot.of.innermost() {
            Type::Class(id) => Some(&self.library.names[*id].package),
            _ => None,
        });
        let others = BTreeSet::from_iter(packages.filter(|package| *package != self.package));
        others
            .into_iter()
            .map(|package| format!("from . import {package} as _{package}\n"))
            .collect()
    }

    fn class(&self, id: ClassId) -> String {
        let class = &self.library.classes[id];
        let mut out = format!(
            "\n\n@dataclass(kw_only=True, slots=True, repr=False, eq=False)\nclass {}(ApplyConfiguration):\n",
            self.library.names[id].class
        );
        if !class.doc.is_empty() {
            out += &docstring(class.doc);
            out += "\n";
        } else if class.fields.is_empty() {
            out += "    pass\n";
        }
        let names = Scope::new(RESERVED_FIELDS).claim_fields(&class.fields, snake);
        for (field, name) in class.fields.iter().zip(names) {
            out += &format!(
                "    {name}: {} = _wire({})\n",
                self.field_type(&field.slot),
                arguments(class, field)
            );
            out += &docstring(field.doc);
        }
        out
    }

    /// In a field None means unset, so null needs another spelling.
    fn field_type(&self, slot: &Slot) -> String {
        match slot {
            Slot { of: Type::Any, .. } => "Any".to_owned(),
            Slot { of, nullable: true } => format!("{} | Null | None", self.type_name(of)),
            Slot {
                of,
                nullable: false,
            } => format!("{} | None", self.type_name(of)),
        }
    }

    fn element_type(&self, slot: &Slot) -> String {
        self.type_name(&slot.of) + if slot.nullable { " | None" } else { "" }
    }

    fn type_name(&self, of: &Type) -> String {
        match of {
            Type::String(values) if values.is_empty() => "str".to_owned(),
            Type::String(values) => {
                format!(
                    "Literal[{}] | str",
                    Vec::from_iter(values.iter().map(|value| literal(value))).join(", ")
                )
            }
            Type::Int32 | Type::Int64 => "int".to_owned(),
            Type::Number => "float".to_owned(),
            Type::Boolean => "bool".to_owned(),
            Type::IntOrString => "IntOrString".to_owned(),
            Type::Quantity => "Quantity".to_owned(),
            Type::Any => "Any".to_owned(),
            Type::List(item) => format!("list[{}]", self.element_type(item)),
            Type::Map(value) => format!("dict[str, {}]", self.element_type(value)),
            Type::Class(id) => match &self.library.names[*id] {
                name if name.package == self.package => name.class.clone(),
                name => format!("_{}.{}", name.package, name.class),
            },
        }
    }
}

fn arguments(class: &Class, field: &Field) -> String {
    let default = match (class.kind, field.name) {
        (Some(kind), "apiVersion") => kind.api_version(),
        (Some(kind), "kind") => kind.name().to_owned(),
        _ => return literal(field.name),
    };
    format!("{}, default={}", literal(field.name), literal(&default))
}

fn literal(text: &str) -> String {
    text::literal(text, Astral::Whole)
}

fn docstring(doc: &str) -> String {
    let escape = |line: &String| line.replace('\\', "\\\\").replace("\"\"", "\"\\\"");
    match &text::lines(doc)[..] {
        [] => String::new(),
        [only] if !only.ends_with('"') => format!("    \"\"\"{}\"\"\"\n", escape(only)),
        lines => {
            let indented = lines
                .iter()
                .map(|line| format!("    {}", escape(line)).trim_end().to_owned() + "\n");
            format!("    \"\"\"\n{}    \"\"\"\n", String::from_iter(indented))
        }
    }
}
