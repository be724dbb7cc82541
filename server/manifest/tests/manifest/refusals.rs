use applyd_manifest::{ErrorKind, Limits, read_value};

use crate::objects;

#[test]
fn a_refusal_names_line_and_cause_and_never_the_text() {
    let cases = [
        ("a:\n\tb: hunter2", 2, "tab"),
        ("a:\n  b: 1\n\tc: hunter2", 3, "tab"),
        ("a:\n\u{a0}\u{a0}b: hunter2", 2, "no-break"),
        ("a: 1\nb: {{ .Values.hunter2 }}", 2, "template"),
        ("a: 1\nb: {{ .hunter2 }}-x", 2, "template"),
        ("{{- if .hunter2 }}\na: 1\n{{- end }}", 1, "template"),
        ("a:\n  {{- include hunter2 . }}\nb: 1", 2, "template"),
        ("{\"a\":\n{{ hunter2 }}}", 2, "template"),
        (
            "a: 1\n<<<<<<< HEAD\nb: hunter2\n=======\n",
            2,
            "merge conflict",
        ),
        ("a: 1\nb: *hunter2", 2, "starts with *"),
        ("```yaml\na: hunter2\n```", 1, "Markdown"),
        ("a:\u{a0}hunter2\nb: 1", 2, "no-break"),
        ("// hunter2\n{\"a\": 1}", 2, "comment"),
        ("{\"a\": 1, // hunter2\n\"b\": 2}", 1, "comment"),
        ("{\"b\": 2,\n\"a\": 1 /* hunter2 */}", 2, "comment"),
        ("a: @hunter2", 1, "reserved character"),
        ("a: hunter2: x", 1, "colon"),
        ("a: \"C:\\hunter2\"", 1, "backslash"),
        ("a: 1\nb: \"hunter2\n", 2, "unclosed quote"),
        ("a:\n    b: [1]\n  c: hunter2", 3, "indentation"),
        ("a: 1\n---\nb: \0hunter2", 3, "control character"),
        ("a: 1\n\u{feff}b: hunter2", 2, "put ---"),
        ("a: !!int hunter2", 1, "tag"),
        ("a: !!binary /w==", 1, "UTF-8"),
        ("a: .inf", 1, "infinity"),
        ("~: hunter2", 1, "null"),
        ("[hunter2]: 1", 1, "key is a map or a list"),
        ("a: &hunter2 [*hunter2]", 1, "its own anchor"),
        ("a: &x 1\n---\nb: *x", 3, "no anchor"),
        ("<<: hunter2", 1, "merge key"),
        ("a: 1\n---\nhunter2", 3, "found plain text"),
        ("kind: List\nitems:\n- {}\n- 42", 4, "found a number"),
        (
            "a: 1\n---\n{\"a\": 1\n\"b\": \"hunter2\"}",
            4,
            "invalid JSON: expected `,` or `}`",
        ),
        ("{\"a\":\n\"hunter2", 2, "ends in the middle"),
        (
            "apiVersion: v1\nkind: A\nmetadata: {}\napiVersion: v1\nkind: B\nmetadata: {}",
            4,
            "--- between",
        ),
    ];
    let wrong: Vec<_> = cases
        .into_iter()
        .map(|case| (case, objects(case.0)))
        .filter(|((_, line, cause), outcome)| {
            !outcome.as_ref().is_err_and(|error| {
                (error.kind, error.line) == (ErrorKind::Unreadable, *line)
                    && error.message.contains(cause)
                    && !error.message.contains("hunter2")
            })
        })
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_single_value_is_neither_none_nor_two() {
    for (text, cause) in [
        ("# nothing", "empty"),
        ("a\n---\nb", "second"),
        ("{} {}", "second"),
    ] {
        assert!(
            read_value(text, Limits::default())
                .unwrap_err()
                .message
                .contains(cause),
            "{text}"
        );
    }
}
