//! What keeps the API server from accepting a schema whose structure is sound.

use applyd_merge::{Constraints, ListType, Node, Path, Schema, Shape, Step};
use serde_json::Value;

use crate::{
    invalid::Invalid,
    pattern,
    place::Place,
    rules::{broken_rules, on_deep_stack, rule_flaw},
    stop::Stop,
    values::check_values,
};

/// Patterns and CEL rules that do not compile, and defaults that break their
/// own schema. Fields are named from the schema's root, as in
/// `properties[spec].default`.
///
/// Of a rule, the syntax and the names of variables and fields are checked. Its
/// types, its functions and its cost are not.
pub fn flaws(schema: &Schema) -> Vec<Invalid> {
    let root = Site {
        node: schema.root(),
        prefix: String::new(),
        has_old_value: true,
    };

    let findings = on_deep_stack(|| {
        let mut flaws = Vec::new();
        root.check(&mut flaws);
        flaws.into()
    });
    findings.causes
}

struct Site<'a> {
    node: Node<'a>,
    /// The site's own field and a dot, or nothing at the root.
    prefix: String,
    /// Whether an update can tell which old value a new one replaces.
    has_old_value: bool,
}

impl<'a> Site<'a> {
    fn check(&self, flaws: &mut Vec<Invalid>) {
        let node = self.node;

        if let Some(constraints) = node.constraints() {
            self.check_constraints(constraints, flaws);
        }
        if node.is_metadata() {
            return;
        }

        if let Some(default) = node.default_value() {
            flaws.extend(check_default(node, default, self.field("default")));
        }

        for (name, field) in node.declared_fields() {
            let keyword = format!("properties[{name}]");
            self.child(&keyword, field).check(flaws);
        }

        match (node.shape(), node.element()) {
            (Shape::List, Some(item)) => {
                let mut items = self.child("items", item);
                items.has_old_value &= matches!(node.list_type(), ListType::Map(_));
                items.check(flaws);
            }
            (_, Some(value)) => self.child("additionalProperties", value).check(flaws),
            (_, None) => {}
        }
    }

    fn check_constraints(&self, constraints: &Constraints, flaws: &mut Vec<Invalid>) {
        if let Some(source) = &constraints.pattern
            && let Some(fault) = pattern::fault(source.text())
        {
            let field = self.field("pattern");
            let detail = format!("is no regular expression: {fault}");
            flaws.push(Invalid::value(&field, &source.text().into(), &detail));
        }

        for (index, rule) in constraints.rules.iter().enumerate() {
            let field = self.field(&format!("x-kubernetes-validations[{index}]"));
            flaws.extend(rule_flaw(rule, self.node, &field, self.has_old_value));
        }
    }

    fn field(&self, keyword: &str) -> String {
        format!("{}{keyword}", self.prefix)
    }

    fn child(&self, keyword: &str, node: Node<'a>) -> Self {
        Self {
            node,
            prefix: self.field(keyword) + ".",
            has_old_value: self.has_old_value,
        }
    }
}

fn check_default(node: Node, default: &Value, field: String) -> Vec<Invalid> {
    let metadata = Step::Field("metadata".into());
    let is_in_metadata = |path: &Path| path.steps().contains(&metadata);
    let unknown = node.prune_unknown(&mut default.clone());
    if !unknown.iter().all(is_in_metadata) {
        let detail = "has a field that its schema lacks";
        return vec![Invalid::value(&field, default, detail)];
    }

    let place = Place {
        node,
        value: default,
        old: None,
        field,
    };
    let mut causes = Vec::new();
    check_values(&place, &mut causes);

    if causes.is_empty() {
        broken_rules(&place, &Stop::default()).causes
    } else {
        causes
    }
}
