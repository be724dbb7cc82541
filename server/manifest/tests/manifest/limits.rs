use applyd_manifest::{Document, Error, ErrorKind, Limits, Reader};

use crate::objects;

#[track_caller]
fn assert_too_large(outcome: Result<Vec<Document>, Error>, cause: &str) {
    let error = outcome.map(|documents| documents.len()).unwrap_err();
    assert!(
        error.kind == ErrorKind::TooLarge && error.message.contains(cause),
        "{error:?}"
    );
}

#[test]
fn the_manifests_of_a_call_share_its_bytes() {
    let mut reader = Reader::new(Limits {
        max_bytes: 8,
        ..Limits::default()
    });
    assert!(reader.objects("a: 1").is_ok() && reader.objects("a: 2").is_ok());
    assert_too_large(reader.objects("\n"), "8 bytes");
}

#[test]
fn the_manifests_of_a_call_share_its_objects() {
    let mut reader = Reader::new(Limits {
        max_objects: 3,
        ..Limits::default()
    });
    assert!(reader.objects("kind: List\nitems: [{}, {}]").is_ok() && reader.objects("{}").is_ok());
    assert_too_large(reader.objects("{}"), "3 objects");
}

#[test]
fn nesting_is_accepted_up_to_the_limit_and_refused_far_beyond_it() {
    let shapes: [fn(usize) -> String; 3] = [
        |lists| format!("{{\"a\":{}1{}}}", "[".repeat(lists), "]".repeat(lists)),
        |lists| format!("a: {}1{}", "[".repeat(lists), "]".repeat(lists)),
        |lists| format!("a:\n{}1", "- ".repeat(lists)),
    ];
    for nested in shapes {
        assert!(objects(&nested(126)).is_ok());
        assert_too_large(objects(&nested(127)), "128 levels");
        assert_too_large(
            Reader::new(Limits {
                max_depth: 4,
                ..Limits::default()
            })
            .objects(&nested(3)),
            "4 levels",
        );
        let unlimited = Limits {
            max_depth: usize::MAX,
            ..Limits::default()
        };
        assert_too_large(
            Reader::new(unlimited).objects(&nested(200_000)),
            "128 levels",
        );
    }
}

#[test]
fn aliases_cannot_nest_beyond_the_limit() {
    let chain = |links: usize| -> String {
        (1..links).fold("k0: &a0 [x]\n".to_owned(), |text, n| {
            format!("{text}k{n}: &a{n} [*a{}]\n", n - 1)
        })
    };
    assert!(objects(&chain(126)).is_ok());
    assert_too_large(objects(&chain(127)), "128 levels");
}

#[test]
fn alias_bombs_are_refused() {
    for seed in ["lol", "[]", "{a: b}"] {
        let bomb = (1..30).fold(format!("k0: &a0 {seed}\n"), |text, n| {
            format!(
                "{text}k{n}: &a{n} [{}]\n",
                format!("*a{},", n - 1).repeat(9)
            )
        });
        assert_too_large(objects(&bomb), "aliases");
    }
}

#[test]
fn what_aliases_expand_to_counts_as_text() {
    let text = format!("a: &a {}\nb: [*a, *a]", "x".repeat(400));
    assert!(
        Reader::new(Limits {
            max_bytes: 1300,
            ..Limits::default()
        })
        .objects(&text)
        .is_ok()
    );
    assert_too_large(
        Reader::new(Limits {
            max_bytes: 1200,
            ..Limits::default()
        })
        .objects(&text),
        "aliases",
    );
}

#[test]
fn text_that_would_swell_in_memory_is_refused() {
    let maps = "{\"\":0},".repeat(120_000);
    for text in [format!("{{\"a\":[{maps}0]}}"), format!("a: [{maps}0]")] {
        assert_too_large(
            Reader::new(Limits {
                max_bytes: 1 << 20,
                ..Limits::default()
            })
            .objects(&text),
            "in memory",
        );
    }
}
