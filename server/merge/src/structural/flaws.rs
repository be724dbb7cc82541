//! What keeps the API server from accepting a schema, once its structure is sound.

use serde_json::Value;

use super::{Invalid, rules::on_deep_stack, validate::Place};
use crate::{ListType, Node, Path, Schema, Shape, Step};

impl Schema {
    /// Patterns and CEL rules that do not compile, and defaults that break their own schema. Fields are
    /// named from the schema's root, as in `properties[spec].default`.
    ///
    /// Of a rule, the syntax and the names of variables and fields are checked. Its types, its functions
    /// and its cost are not.
    pub fn flaws(&self) -> Vec<Invalid> {
        on_deep_stack(|| {
            let mut flaws = Vec::new();
            Site {
                node: self.root(),
                prefix: String::new(),
                has_old_value: true,
            }
            .check(&mut flaws);
            flaws
        })
    }
}

struct Site<'a> {
    node: Node<'a>,
    /// The site's own field and a dot, or nothing at the root.
    prefix: String,
    /// Whether an update can tell which old value a new one replaces.
    has_old_value: bool,
}

impl Site<'_> {
    fn check(&self, flaws: &mut Vec<Invalid>) {
        let Self {
            node,
            ref prefix,
            has_old_value,
        } = *self;
        if let Some(constraints) = node.constraints() {
            flaws.extend(constraints.pattern.as_ref().and_then(|pattern| {
                let detail = format!(
                    "must be a valid regular expression, but isn't: {}",
                    pattern.fault()?
                );
                Some(Invalid::value(
                    &format!("{prefix}pattern"),
                    &pattern.source.as_str().into(),
                    &detail,
                ))
            }));
            for (index, rule) in constraints.rules.iter().enumerate() {
                let field = format!("{prefix}x-kubernetes-validations[{index}]");
                flaws.extend(rule.flaw(node, &field, has_old_value));
            }
        }
        if node.definition.is_metadata {
            return;
        }
        if let Some(default) = node.default_value() {
            flaws.extend(check_default(node, default, format!("{prefix}default")));
        }
        for (name, node) in node.declared_fields() {
            Site {
                node,
                prefix: format!("{prefix}properties[{name}]."),
                has_old_value,
            }
            .check(flaws);
        }
        if let Some(element) = node.element() {
            let (keyword, is_matched) = match node.shape() {
                Shape::List => ("items", matches!(node.list_type(), ListType::Map(_))),
                _ => ("additionalProperties", true),
            };
            let prefix = format!("{prefix}{keyword}.");
            Site {
                node: element,
                prefix,
                has_old_value: has_old_value && is_matched,
            }
            .check(flaws);
        }
    }
}

fn check_default(node: Node, default: &Value, field: String) -> Vec<Invalid> {
    let is_in_metadata = |path: &Path| path.steps().contains(&Step::Field("metadata".into()));
    if !node
        .prune_unknown(&mut default.clone())
        .iter()
        .all(is_in_metadata)
    {
        return vec![Invalid::value(
            &field,
            default,
            "must not have unknown fields",
        )];
    }
    let place = Place {
        node,
        value: default,
        old: None,
        field,
    };
    let mut causes = Vec::new();
    place.check_values(&mut causes);
    if causes.is_empty() {
        place.broken_rules()
    } else {
        causes
    }
}
