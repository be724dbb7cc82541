use applyd_manifest::decode_file;
use serde_json::json;

use crate::{objects, value};

/// The `id` of each object, with its line.
#[track_caller]
fn places(text: &str) -> Vec<(u64, usize)> {
    objects(text)
        .unwrap()
        .iter()
        .map(|document| (document.object["id"].as_u64().unwrap(), document.line))
        .collect()
}

fn warnings(text: &str) -> Vec<Vec<String>> {
    objects(text)
        .unwrap()
        .into_iter()
        .map(|document| document.warnings)
        .collect()
}

#[test]
fn empty_documents_are_skipped_and_lists_flattened() {
    let text = "# comment\n---\n---\n\nid: 1\n--- # a list\nkind: List\nitems:\n  - {id: 2}\n\n  - id: 3\n---\n~\n---";
    assert_eq!(places(text), [(1, 5), (2, 9), (3, 11)]);
    for nothing in [
        "",
        "\u{feff}",
        "# comment",
        "---\n...\n",
        "null",
        "[]",
        "kind: List\nitems:",
    ] {
        assert_eq!(places(nothing), []);
    }
}

#[test]
fn dashes_within_a_value_do_not_end_the_document() {
    let text = "a: |\n  ---\n  x\nb: ---\n---c: 1\n";
    assert_eq!(value(text), json!({"a": "---\nx\n", "b": "---", "---c": 1}));
}

#[test]
fn directives_and_end_markers_are_accepted() {
    assert_eq!(
        places("%YAML 1.1\n---\nid: 1\n...\n%YAML 1.2\n---\nid: 2\n...\n"),
        [(1, 3), (2, 7)]
    );
}

#[test]
fn json_comes_concatenated_in_an_array_in_a_list_or_between_yaml() {
    assert_eq!(
        places("{\"id\":1}{\"id\":2}\n\n {\n\"id\":3}\n"),
        [(1, 1), (2, 1), (3, 3)]
    );
    assert_eq!(places("[\n{\"id\":1},\n{\n\"id\":2}]"), [(1, 2), (2, 3)]);
    assert_eq!(
        places("{\"items\":[\n{\"id\":1},\n{\"id\":2}],\n\"kind\":\"List\"}"),
        [(1, 2), (2, 3)]
    );
    assert_eq!(
        places("id: 1\n---\n{\"id\":2,\"x\":\"\u{7f}\"}\n--- {\"id\":3}"),
        [(1, 1), (2, 3), (3, 4)]
    );
}

#[test]
fn flow_yaml_may_start_like_json() {
    assert_eq!(
        value("{a: 0644, \"b\": [yes]}"),
        json!({"a": 420, "b": [true]})
    );
    assert_eq!(value("{\"a\": 1, # why\n}"), json!({"a": 1}));
}

#[test]
fn the_items_of_a_typed_list_inherit_its_type() {
    let documents =
        objects("apiVersion: v1\nkind: PodList\nitems: [{id: 1}, {kind: Other}]").unwrap();
    assert_eq!(
        documents[0].object,
        json!({"apiVersion": "v1", "kind": "Pod", "id": 1})
    );
    assert_eq!(documents[1].object, json!({"kind": "Other"}));
}

#[test]
fn a_named_object_with_items_is_no_list() {
    assert_eq!(
        places("id: 1\nkind: AllowList\nmetadata: {name: a}\nitems: [{id: 2}]"),
        [(1, 1)]
    );
    assert_eq!(places("id: 1\nkind: Basket\nitems: [{id: 2}]"), [(1, 1)]);
}

#[test]
fn files_from_windows_read_like_clean_ones_also_when_joined() {
    let file = "\u{feff}id: 1\r\nscript: |\r\n  one\r\n  two\r\n";
    for joined in [
        format!("{file}---\r\n{file}"),
        format!("{file}\u{feff}---\r\n{file}"),
    ] {
        assert_eq!(places(&joined), [(1, 1), (1, 6)]);
        for document in objects(&joined).unwrap() {
            assert_eq!(document.object, json!({"id": 1, "script": "one\ntwo\n"}));
        }
    }
    assert_eq!(
        places("\u{feff}{\"id\":1}\r\n\u{feff}{\"id\":2}"),
        [(1, 1), (2, 2)]
    );
}

#[test]
fn a_repeated_key_keeps_its_last_value_and_warns_on_its_own_object() {
    let warning = "the key \"a\" is repeated on line 3; its last value counts";
    for text in [
        "- {a: 1}\n- a: 1\n  a: 2\n- {a: 1}",
        "[{\"a\":1},\n{\"a\":1,\n\"a\":2},{\"a\":1}]",
    ] {
        assert_eq!(warnings(text), [vec![], vec![warning], vec![]]);
        assert_eq!(objects(text).unwrap()[1].object, json!({"a": 2}));
    }
}

#[test]
fn overriding_a_merged_key_is_no_repeat() {
    assert_eq!(
        warnings("a: &a {x: 1}\nb: {<<: *a, x: 2}"),
        [Vec::<String>::new()]
    );
}

#[test]
fn files_are_utf_8_or_marked_utf_16() {
    let units = || "\u{feff}a: é🚀".encode_utf16();
    let little: Vec<u8> = units().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = units().flat_map(u16::to_be_bytes).collect();
    for bytes in [
        &little[..],
        &big[..],
        "\u{feff}a: é🚀".as_bytes(),
        "a: é🚀".as_bytes(),
    ] {
        assert_eq!(decode_file(bytes).unwrap(), "a: é🚀");
    }
    for (bytes, line) in [(&b"a: 1\nb: caf\xe9"[..], 2), (b"a\0:\0", 1)] {
        let error = decode_file(bytes).unwrap_err();
        assert!(
            error.line == line && error.message.contains("save it as UTF-8"),
            "{error:?}"
        );
    }
}
