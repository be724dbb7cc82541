//! A structural schema's limits and rules. Expected messages are those of
//! kube-apiserver 1.34.
#![cfg(test)]

use applyd_merge::Schema;
use applyd_validation::validate;
use serde_json::{Value, json};

fn schema_with(spec: Value) -> Schema {
    let schema = json!({"type": "object", "properties": {"spec": spec}});
    let version = json!({"name": "v1", "schema": {"openAPIV3Schema": schema}});

    Schema::from_crd(&json!({"spec": {"versions": [version]}}), "v1").unwrap()
}

fn shop(spec: Value) -> Value {
    json!({
        "apiVersion": "example.com/v1",
        "kind": "Shop",
        "metadata": {"name": "corner"},
        "spec": spec,
    })
}

fn causes(schema: &Schema, spec: Value, old: Option<Value>) -> Vec<String> {
    validate(schema, &shop(spec), old.map(shop).as_ref())
        .iter()
        .map(ToString::to_string)
        .collect()
}

fn with_rules(mut schema: Value, rules: Value) -> Value {
    schema["x-kubernetes-validations"] = rules;
    schema
}

#[test]
fn each_limit_has_the_servers_reason_and_field() {
    let table = json!([
        [{"type": "object"}, null, "TypeInvalid", "spec"],
        [{"type": "integer"}, 1.5, "TypeInvalid", "spec"],
        [{"type": "string", "format": "ipv4"}, "1", "TypeInvalid", "spec"],
        [{"type": "string", "format": "byte"}, "", "TypeInvalid", "spec"],
        [{"type": "string", "format": "date-time"}, 1, "TypeInvalid", "spec"],
        [{"type": "array", "minItems": 1}, {}, "TypeInvalid", "spec"],
        [{"type": "object", "required": ["a"]}, {}, "Required", "spec.a"],
        [{"type": "string", "enum": ["a", "b"]}, "c", "NotSupported", "spec"],
        [{"type": "string", "maxLength": 1}, "ab", "TooLong", "spec"],
        [{"type": "string", "pattern": "^a"}, "b", "Invalid", "spec"],
        [{"type": "integer", "minimum": 1}, 0, "Invalid", "spec"],
        [{"type": "integer", "maximum": 9, "exclusiveMaximum": true}, 9, "Invalid", "spec"],
        [{"type": "integer", "multipleOf": 2}, 3, "Invalid", "spec"],
        [{"type": "array", "maxItems": 2}, [1, 2, 3], "TooMany", "spec"],
        [{"type": "array", "x-kubernetes-list-type": "set"}, ["a", "a", "a"], "Duplicate", "spec[1]"],
        [{"type": "string", "not": {"enum": ["x"]}}, "x", "Invalid", "<nil>"],
        [{"type": "object", "oneOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"a": 1, "b": 1}, "Invalid", "<nil>"],
    ]);
    for (schema, spec, reason, field) in
        serde_json::from_value::<Vec<(Value, Value, String, String)>>(table).unwrap()
    {
        let causes = validate(&schema_with(schema), &shop(spec), None);
        let found: Vec<_> = causes
            .iter()
            .map(|cause| (cause.reason.to_owned(), cause.field.clone()))
            .collect();
        assert_eq!(found, [(format!("FieldValue{reason}"), field)]);
    }
}

#[test]
fn an_unchanged_value_may_stay_invalid() {
    let size = with_rules(
        json!({"type": "integer", "minimum": 1}),
        json!([{"rule": "self != 0"}]),
    );
    let schema = schema_with(json!({"type": "object", "additionalProperties": size}));
    assert_eq!(
        causes(&schema, json!({"a": 0, "b": 2}), Some(json!({"a": 0}))),
        [""; 0]
    );
    assert_eq!(
        causes(&schema, json!({"a": 0}), Some(json!({"a": 1}))),
        [
            "spec.a: Invalid value: 0: the value in body has to be at least 1",
            r#"spec[a]: Invalid value: "integer": failed rule: self != 0"#,
        ]
    );
}

#[test]
fn a_rule_chooses_its_message_field_and_reason() {
    let fields = json!({"type": "object", "properties": {"min-size": {"type": "integer"}}});
    let schema = schema_with(with_rules(
        fields,
        json!([
            {"rule": "self.min__dash__size != 1", "message": "not one", "reason": "FieldValueForbidden", "fieldPath": "['min-size']"},
            {"rule": "self.?min__dash__size.orValue(0) != 2", "messageExpression": "'not ' + string(self.min__dash__size)"},
        ]),
    ));
    assert_eq!(causes(&schema, json!({"min-size": 0}), None), [""; 0]);
    assert_eq!(
        causes(&schema, json!({"min-size": 1}), None),
        ["spec.min-size: Forbidden: not one"]
    );
    assert_eq!(
        causes(&schema, json!({"min-size": 2}), None),
        [r#"spec: Invalid value: "object": not 2"#]
    );
    assert_eq!(
        causes(&schema, json!({}), None),
        [r#"spec: Invalid value: "object": no such key: min__dash__size, in the rule: not one"#]
    );
}

#[test]
fn a_transition_rule_compares_items_by_key_and_skips_new_ones() {
    let size = with_rules(
        json!({"type": "integer"}),
        json!([{"rule": "self >= oldSelf"}]),
    );
    let schema = schema_with(
        json!({"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"],
        "items": {"type": "object", "properties": {"name": {"type": "string"}, "size": size}}}),
    );
    let old = json!([{"name": "a", "size": 5}, {"name": "b", "size": 1}]);
    let new = json!([{"name": "b", "size": 2}, {"name": "a", "size": 4}, {"name": "c", "size": 0}]);
    assert_eq!(causes(&schema, new.clone(), None), [""; 0]);
    assert_eq!(
        causes(&schema, new, Some(old)),
        [r#"spec[1].size: Invalid value: "integer": failed rule: self >= oldSelf"#]
    );
}

#[test]
fn rules_see_formats_and_the_kubernetes_functions() {
    for (schema, rule, good, bad) in [
        (
            json!({"type": "string", "format": "duration"}),
            "self < duration('1h')",
            "30m",
            "2h",
        ),
        (
            json!({"type": "string"}),
            "quantity(self).isLessThan(quantity('1Gi'))",
            "1G",
            "2Gi",
        ),
    ] {
        let schema = schema_with(with_rules(schema, json!([{"rule": rule}])));
        assert_eq!(causes(&schema, json!(good), None), [""; 0]);
        assert_eq!(
            causes(&schema, json!(bad), None),
            [format!(
                r#"spec: Invalid value: "string": failed rule: {rule}"#
            )]
        );
    }
}

#[test]
fn an_optional_selection_passes_over_whatever_is_absent() {
    let backup = json!({"type": "object", "properties": {"hour": {"type": "integer"}}});
    let fields = json!({"type": "object", "properties": {"backup": backup}});
    let rules = json!([{"rule": "self.?backup.hour.orValue(0) == 0", "message": "at midnight"}]);
    let schema = schema_with(with_rules(fields, rules));
    for fine in [
        json!({}),
        json!({"backup": {}}),
        json!({"backup": {"hour": 0}}),
    ] {
        assert_eq!(causes(&schema, fine, None), [""; 0]);
    }
    assert_eq!(
        causes(&schema, json!({"backup": {"hour": 1}}), None),
        [r#"spec: Invalid value: "object": at midnight"#]
    );
}

#[test]
fn a_deeply_nested_rule_runs_without_overflowing_the_stack() {
    for rule in [
        format!("{}false{}", "(".repeat(30), ")".repeat(30)),
        format!("1{}<0", "+1".repeat(2040)),
    ] {
        let schema = schema_with(with_rules(
            json!({"type": "string"}),
            json!([{"rule": rule, "message": "no"}]),
        ));
        assert_eq!(
            causes(&schema, json!("a"), None),
            [r#"spec: Invalid value: "string": no"#]
        );
    }
}

#[test]
fn a_rule_that_cannot_run_here_refuses_nothing() {
    let rules = json!([{"rule": "self.someFutureFunction()"}, {"rule": "self ~~ ("}, {"rule": "Shop{a: 1}"}]);
    assert_eq!(
        causes(
            &schema_with(with_rules(json!({"type": "string"}), rules)),
            json!("a"),
            None
        ),
        [""; 0]
    );
}

#[test]
fn a_rule_that_fails_as_it_runs_says_why() {
    let (text, list) = (
        json!({"type": "string"}),
        json!({"type": "array", "items": {"type": "integer"}}),
    );
    for (schema, rule, spec, fault) in [
        (
            &list,
            "self[0] > 0",
            json!([]),
            r#""array": index out of bounds: 0"#,
        ),
        (
            &list,
            "size(self.map(x, 1 / x)) > 0",
            json!([0]),
            r#""array": division by zero"#,
        ),
        (
            &text,
            "duration(self) > duration('1m')",
            json!("1d"),
            r#""string": the text is no duration"#,
        ),
    ] {
        let schema = schema_with(with_rules(schema.clone(), json!([{"rule": rule}])));
        assert_eq!(
            causes(&schema, spec, None),
            [format!("spec: Invalid value: {fault}, in the rule: {rule}")]
        );
    }
}

#[test]
fn a_function_that_is_lacking_excuses_a_rule_only_where_it_could_decide_it() {
    let verdict = |rule: &str| {
        let schema = schema_with(with_rules(
            json!({"type": "string"}),
            json!([{"rule": rule}]),
        ));
        causes(&schema, json!("a"), None).is_empty()
    };
    assert!(verdict("self.someFutureFunction() || int(self) > 0"));
    assert!(verdict("int(self) > 0 || self.someFutureFunction()"));
    assert!(verdict("size(self.someFutureFunction()) > 0"));
    assert!(!verdict("self.someFutureFunction() && self == 'b'"));
}

#[test]
fn rules_do_not_run_on_an_object_of_the_wrong_shape() {
    let schema = schema_with(with_rules(
        json!({"type": "object", "required": ["a"]}),
        json!([{"rule": "false"}]),
    ));
    assert_eq!(
        causes(&schema, json!({}), None),
        [
            "spec.a: is required",
            "<nil>: Invalid value: null: the CEL rules were not checked, since the object does not fit its schema",
        ]
    );
}

#[test]
fn patterns_and_rules_stay_compiled_with_their_schema() {
    let schema = schema_with(with_rules(
        json!({"type": "string", "pattern": "^a"}),
        json!([{"rule": "self != 'b'"}]),
    ));
    assert_eq!(causes(&schema.clone(), json!("b"), None).len(), 2);

    let spec = schema.root().field("spec").unwrap().constraints().unwrap();
    for source in [spec.pattern.as_deref().unwrap(), &spec.rules[0].rule] {
        source.compiled::<()>(|text| panic!("{text} was not kept"));
    }
}

fn numbers_with(rules: &[&str]) -> Schema {
    let list = json!({"type": "array", "items": {"type": "integer"}});
    let rules = rules.iter().map(|rule| json!({"rule": rule})).collect();

    schema_with(with_rules(list, rules))
}

#[test]
fn a_rule_past_its_cost_limit_is_the_last_to_run() {
    let schema = numbers_with(&["self.all(x, !(-x in self))", "false"]);

    let cheap = causes(&schema, (1..900).collect(), None);
    assert!(matches!(&cheap[..], [only] if only.ends_with("failed rule: false")));
    let costly = causes(&schema, (1..1100).collect(), None);
    assert!(matches!(&costly[..], [only] if only.contains("this one costs too much")));
}

#[test]
fn the_rules_of_an_object_share_a_budget() {
    let check = |rules| {
        let schema = numbers_with(&vec!["self.all(x, x in self)"; rules]);
        causes(&schema, (0..900).collect(), None)
    };

    assert!(check(12).is_empty());
    assert!(matches!(&check(14)[..], [only] if only.contains("together they cost too much")));
}

#[test]
fn a_costly_rule_that_the_server_may_have_ended_early_goes_unchecked() {
    let schema = numbers_with(&["unheardOf(self) || self.all(x, x in self)"]);

    assert!(causes(&schema, (0..1100).collect(), None).is_empty());
}

#[test]
fn a_rule_cannot_fill_the_memory() {
    let doubled = ".map(it, it + it)".repeat(60);
    let schema = numbers_with(&[&format!("[self]{doubled}.size() == 0")]);

    assert!(causes(&schema, json!([1, 2]), None).is_empty());
}

#[test]
fn a_stop_ends_the_rules_and_passes_nothing() {
    let (stop, raise) = applyd_validation::Stop::on_drop();
    let (schema, object) = (numbers_with(&["true", "true"]), shop(json!([])));
    let check = || applyd_validation::validate_until(&schema, &object, None, &stop);

    assert!(check().is_empty());
    drop(raise);
    assert!(matches!(&check()[..], [only] if only.message.contains("interrupted")));
}
