//! What is generated from which schemas. `make test` here compiles and runs the output.
#![cfg(test)]

use applyd_codegen::{Error, Files, Kind, Language, Schemas, generate};
use serde_json::{Value, json};

fn crd(kind: &str, spec: Value) -> Value {
    let schema = json!({"openAPIV3Schema": object(json!({"spec": spec}))});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "metadata": {"name": "things.example.com"},
        "spec": {"group": "example.com", "names": {"kind": kind}, "versions": [{"name": "v1", "schema": schema}]},
    })
}

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn python(crds: &[Value], mut named: Value) -> Result<Files, Error> {
    let mut schemas = Schemas::default();
    let mut kinds = Vec::new();
    for crd in crds {
        kinds.extend(schemas.add_crd(crd.clone())?);
    }
    named["io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"] =
        object(json!({"name": {"type": "string"}}));
    schemas.add_openapi(
        json!({"components": {"schemas": named}})
            .to_string()
            .as_bytes(),
    )?;
    generate(&schemas, &kinds, &Language::Python)
}

fn module(spec: Value) -> String {
    python(&[crd("Shop", spec)], json!({}))
        .unwrap()
        .remove("example_com_v1.py")
        .unwrap()
}

fn classes(module: &str) -> Vec<&str> {
    module
        .lines()
        .filter_map(|line| line.strip_prefix("class ")?.split('(').next())
        .collect()
}

fn refusal(crd: Value) -> String {
    python(&[crd], json!({})).unwrap_err().to_string()
}

#[test]
fn a_class_is_named_for_its_kind_and_as_few_fields_as_make_it_unique() {
    let leaf = |name: &str| object(json!({name: {"type": "string"}}));
    let spec = object(json!({
        "backup": object(json!({"tls": leaf("ca")})),
        "tls": leaf("key"),
        "policies": {"type": "array", "items": leaf("allow")},
        "addresses": {"type": "object", "additionalProperties": leaf("host")},
    }));
    let expected = [
        "Shop",
        "ShopAddress",
        "ShopBackup",
        "ShopBackupTls",
        "ShopPolicy",
        "ShopSpec",
        "ShopTls",
    ];
    assert_eq!(classes(&module(spec)), expected);
}

#[test]
fn equal_schemas_under_one_field_name_are_one_class() {
    let tls = object(json!({"key": {"type": "string"}}));
    let spec = object(json!({"backup": object(json!({"tls": tls})), "tls": tls}));
    assert_eq!(
        classes(&module(spec)),
        ["Shop", "ShopBackup", "ShopSpec", "ShopTls"]
    );
}

#[test]
fn a_kind_keeps_its_name_and_the_order_of_the_input_does_not_matter() {
    let shop = crd(
        "Shop",
        object(json!({"rule": object(json!({"a": {"type": "string"}}))})),
    );
    let rule = crd("ShopRule", object(json!({"b": {"type": "string"}})));
    let files = python(&[shop.clone(), rule.clone()], json!({})).unwrap();
    let expected = [
        "Shop",
        "ShopRule",
        "ShopRuleSpec",
        "ShopSpec",
        "ShopSpecRule",
    ];
    assert_eq!(classes(&files["example_com_v1.py"]), expected);
    assert_eq!(
        files,
        python(&[rule.clone(), shop, rule], json!({})).unwrap()
    );
}

#[test]
fn acronyms_stay_whole_in_snake_case() {
    for (field, name) in [
        ("podIPs", "pod_ips"),
        ("hostIPC", "host_ipc"),
        ("insecureSkipTLSVerify", "insecure_skip_tls_verify"),
        ("nonResourceURLsOnly", "non_resource_urls_only"),
        ("enableIPv6", "enable_ipv6"),
        ("s3Bucket", "s3_bucket"),
        ("x-kubernetes-list-type", "x_kubernetes_list_type"),
        ("$ref", "ref"),
    ] {
        let module = module(object(json!({field: {"type": "string"}})));
        assert!(
            module.contains(&format!("    {name}: str | None = _wire(\"{field}\")")),
            "{module}"
        );
    }
}

#[test]
fn references_may_go_in_circles_and_only_those_reached_are_written() {
    let named = json!({
        "com.example.v1.Tree": object(json!({"children": {"type": "array", "items": reference("com.example.v1.Tree")}})),
        "com.example.v1.Nest": {"type": "array", "items": reference("com.example.v1.Nest")},
        "com.example.v1.Unused": object(json!({"a": {"type": "string"}})),
    });
    let spec = object(
        json!({"tree": reference("com.example.v1.Tree"), "nest": reference("com.example.v1.Nest")}),
    );
    let module = &python(&[crd("Shop", spec)], named).unwrap()["example_com_v1.py"];
    assert_eq!(classes(module), ["Shop", "ShopSpec", "Tree"]);
    assert!(
        module.contains("children: list[Tree] | None") && module.contains("nest: list[Any] | None")
    );
}

#[test]
fn a_faulty_schema_is_refused_with_the_place_of_the_fault() {
    for (schema, complaint) in [
        (json!({"type": "strng"}), r#"at ".spec.a": type must be"#),
        (json!("string"), r#"at ".spec.a": a schema must be a map"#),
        (
            json!({"type": "array", "items": [{"type": "string"}]}),
            r#"at ".spec.a[*]": a schema must be a map"#,
        ),
        (object(json!(["b"])), "properties must be a map"),
        (
            reference("Gone"),
            r#"it refers to "Gone", which is not defined"#,
        ),
        (
            object(json!({"b".repeat(4097): {}})),
            "exceeds the limit of 4096 bytes",
        ),
    ] {
        let message = refusal(crd("Shop", object(json!({"a": schema}))));
        assert!(message.contains(complaint), "{message}");
    }
}

#[test]
fn a_faulty_or_schemaless_crd_is_refused() {
    let schema = "/spec/versions/0/schema/openAPIV3Schema";
    let untyped = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    for (pointer, value, complaint) in [
        (
            "/apiVersion",
            json!("apiextensions.k8s.io/v1beta1"),
            "must have the apiVersion",
        ),
        ("/spec", json!(7), "has no list of spec.versions"),
        ("/spec/group", json!("../.."), "needs a valid spec.group"),
        ("/spec/versions/0", json!("v1"), "needs a valid spec.group"),
        (
            "/spec/versions/0",
            json!({"name": "v1", "served": false}),
            "serves no version",
        ),
        (
            "/spec/versions/0",
            json!({"name": "v1"}),
            "example.com/v1/Shop has no schema",
        ),
        (schema, untyped, "example.com/v1/Shop has no schema"),
    ] {
        let mut faulty = crd("Shop", json!({}));
        *faulty.pointer_mut(pointer).unwrap() = value;
        let message = refusal(faulty);
        assert!(message.contains(complaint), "{message}");
    }
}

#[test]
fn two_schemas_for_one_kind_are_refused() {
    let twice = [
        crd("Shop", json!({"type": "string"})),
        crd("Shop", json!({"type": "integer"})),
    ];
    assert!(
        python(&twice, json!({}))
            .unwrap_err()
            .to_string()
            .contains("again, with another schema")
    );
}

#[test]
fn a_kind_holds_nothing_that_could_change_a_url() {
    for text in [
        "Deployment",
        "../v1/Pod",
        "apps/v1?a=b/Pod",
        "apps/v1/",
        "a/b/c/D",
        "apps%2f/v1/Pod",
    ] {
        assert!(text.parse::<Kind>().is_err(), "{text}");
    }
}
