use applyd_manifest::{apply_body, to_yaml};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{objects, value};

/// Pieces that mean something to YAML.
const PIECES: &[&str] = &[
    " ", "\n", "\n", "\t", "\r", ":", "#", "-", "---", "...", "?", ",", "[", "]", "{", "}", "&a",
    "*a", "!", "|", ">", "'", "\"", "\\", "/", "%", "@", "<<", "~", "=", "_", ".", "0", "1", "e",
    "x", "a", "no", "null", "é", "🚀", "\0", "\u{7f}", "\u{85}", "\u{a0}", "\u{2028}", "\u{feff}",
    "\u{ffff}",
];

fn texts(pieces: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..pieces)
        .prop_map(|pieces| pieces.concat())
}

fn values() -> impl Strategy<Value = Value> {
    let leaves = prop_oneof![
        1 => Just(Value::Null),
        1 => any::<bool>().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => any::<f64>().prop_map(|float| value(&json!([float]).to_string())[0].take()),
        1 => any::<String>().prop_map(Value::from),
        8 => texts(6).prop_map(Value::from),
    ];
    leaves.prop_recursive(4, 24, 4, |inner| {
        let keys =
            prop_oneof![20 => texts(4), 1 => texts(4).prop_map(|text| text + &"k".repeat(1020))];
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((keys, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn yaml_reads_back_as_the_same_value(original in values()) {
        prop_assert_eq!(value(&to_yaml(&original)), original);
    }

    #[test]
    fn an_apply_body_reads_back_as_the_same_value_also_through_the_yaml_parser(original in values()) {
        let body = String::from_utf8(apply_body(&original)).unwrap();
        prop_assert_eq!(&value(&format!("v: {body}"))["v"], &original);
        prop_assert_eq!(value(&body), original);
    }

    #[test]
    fn any_text_gives_objects_or_an_error_within_it(text in texts(24)) {
        let lines = 1..=text.split('\n').count();
        match objects(&text) {
            Ok(documents) => prop_assert!(documents.iter().all(|d| d.object.is_object() && lines.contains(&d.line))),
            Err(error) => prop_assert!(lines.contains(&error.line)),
        }
    }
}

#[test]
fn an_apply_body_avoids_the_json_that_the_api_server_misreads() {
    let body = apply_body(&json!({"a": "🚀/\u{7f}\u{85}\u{2028}\u{fffe}\u{1b}"}));
    assert_eq!(
        String::from_utf8(body).unwrap(),
        r#"{"a":"🚀/\u007f\u0085\u2028\ufffe\u001b"}"#
    );
    let key = "k".repeat(1023);
    assert_eq!(
        apply_body(&json!({&key: 1})),
        format!("{{? \"{key}\":1}}").into_bytes()
    );
}

#[test]
fn yaml_is_laid_out_as_kubectl_prints_it() {
    let text = "\
args:
- --port=80
- \"80\"
- \"12:30\"
containers:
- image: example.invalid/shop:1
  resources: {}
data:
  \"on\": \"no\"
  script: |
    one
      two
";
    assert_eq!(to_yaml(&value(text)), text);
}
