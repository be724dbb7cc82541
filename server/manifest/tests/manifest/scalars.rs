//! Every expected value for YAML here is what kubectl 1.34.3 makes of the same text.

use serde_json::{Value, json};

use crate::value;

#[track_caller]
fn assert_reads(text: &str, expected: &str) {
    assert_eq!(
        value(&format!("v: {text}"))["v"],
        serde_json::from_str::<Value>(expected).unwrap()
    );
}

#[test]
fn words_are_booleans_or_null_in_three_spellings_only() {
    assert_reads(
        "[yes, No, ON, off, y, N, ~, Null, NULL, yEs, tRUE, nULL, 'no']",
        r#"[true, false, true, false, true, false, null, null, null, "yEs", "tRUE", "nULL", "no"]"#,
    );
}

#[test]
fn integers_follow_yaml_1_1() {
    assert_reads(
        "[0440, 0o440, 0O17, 089, 0_8, 00, 0x1F, -0x1F, +0X1f, 0x_1F, 0b11, -0b11, 0b-11, 1_000, 1_, +1, -_1]",
        "[288, 288, 15, 89, 8, 0, 31, -31, 31, 31, 3, -3, -3, 1000, 1, 1, -1]",
    );
}

#[test]
fn whole_floats_become_integers() {
    assert_reads(
        "[1.0, 1e3, 1E+3, 1., 1.e3, .5e3, 1234e5, -0.0, 1e-400, 1.10, 1_0.5, 08.5, .5, -.5, .5_0, 1e21]",
        "[1, 1000, 1000, 1, 1000, 500, 123400000, 0, 0, 1.1, 10.5, 8.5, 0.5, -0.5, 0.5, 1e21]",
    );
    assert_eq!(
        value("[1.0, 1e3, -0.0, -0, 1.5]"),
        json!([1, 1000, 0, 0, 1.5])
    );
}

#[test]
fn integers_are_exact_within_64_bits_and_rounded_beyond() {
    let text =
        "[9007199254740993, 9223372036854775807, -9223372036854775808, 9223372036854775808, 1e19]";
    let stored = "[9007199254740993, 9223372036854775807, -9223372036854775808, 9223372036854776000, 10000000000000000000]";
    assert_reads(text, stored);
    assert_eq!(value(text), serde_json::from_str::<Value>(stored).unwrap());
}

#[test]
fn near_numbers_stay_text() {
    let words = "= 2024-01-02 2024-01-02T03:04:05Z 12:30 << inf nan +inf -nan _1 ._5 1e 1e400 0x1p3 0x + . .e3 \
                 1.2.3 0x1FFFFFFFFFFFFFFFF 0x-1 500m";
    for word in words.split(' ') {
        assert_eq!(value(&format!("v: {word}")), json!({"v": word}));
    }
}

#[test]
fn keys_are_resolved_and_then_printed() {
    assert_reads(
        "{on: a, n: b, 0644: c, 1.10: d, 1e3: e, 1e10: f, 0.00001: g, 1234567.0: h, 3.14159265358979: i, -.inf: j}",
        r#"{"true": "a", "false": "b", "420": "c", "1.1": "d", "1000": "e", "1e+10": "f", "1e-05": "g",
            "1.234567e+06": "h", "3.1415927": "i", "-.inf": "j"}"#,
    );
}

#[test]
fn tags_convert_or_give_text() {
    assert_reads(
        r#"[!!str 1, !!int "1", !!float 1, !!bool "yes", !!null "", ! 1, !own 1, !!binary aGk=, !own {a: 1}]"#,
        r#"["1", 1, 1, true, null, "1", "1", "hi", {"a": 1}]"#,
    );
}

#[test]
fn merge_keys_act_in_order() {
    assert_reads("{a: 2, <<: {a: 1, b: 1}, b: 2}", r#"{"a": 1, "b": 2}"#);
    assert_reads("{<<: [{a: 1}, {a: 2, b: 3}]}", r#"{"a": 1, "b": 3}"#);
    assert_reads("{'<<': {a: 1}}", r#"{"<<": {"a": 1}}"#);
}

#[test]
fn an_alias_is_a_value_or_a_key() {
    assert_reads(
        "[&a 0x10, *a, {*a : &b [x]}, *b]",
        r#"[16, 16, {"16": ["x"]}, ["x"]]"#,
    );
}

#[test]
fn a_block_of_text_ends_with_a_line_break_even_if_the_file_does_not() {
    assert_reads("|\n  a", r#""a\n""#);
    assert_reads("|+\n  a\n\n---\n", r#""a\n\n""#);
}

#[test]
fn json_escapes_and_raw_controls_are_read_exactly() {
    let text = "[\"\\ud83d\\ude80\", \"a\\/b\", \"a\u{7f}b\", \"a\u{85}b\", \"a \u{2028} b\"]";
    assert_eq!(
        value(text),
        json!(["🚀", "a/b", "a\u{7f}b", "a\u{85}b", "a \u{2028} b"])
    );
}
