//! Every path prints as text that parses to the same path, and survives being
//! stored in managedFields.

#![no_main]

use applyd_merge::{FieldSet, Path, Step};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut previous = Path::default();

    // One path a line, so that there are pairs to compare.
    for line in text.lines() {
        if let Ok(path) = line.parse::<Path>() {
            check_round_trip(&path);
            check_parent(&path);
            check_storage(&path);
            check_order(&path, &previous);
            previous = path;
        }
    }

    // An object may hold any text as a field's name, a key or a set's member.
    let path = Path::from_iter([
        Step::Field(text.to_owned()),
        Step::Key(vec![(text.to_owned(), text.into())]),
        Step::Member(text.into()),
    ]);
    check_round_trip(&path);
    check_storage(&path);
});

fn check_round_trip(path: &Path) {
    let printed = path.to_string();
    assert_eq!(printed.parse().as_ref(), Ok(path), "printed as {printed}");
}

fn check_parent(path: &Path) {
    assert!(path.covers(path));

    if let Some(parent) = path.parent() {
        assert!(parent.covers(path));
        assert!(!path.covers(&parent));
        assert!(parent < *path);
    }
}

/// Field sets are sorted maps, so their order must agree with equality.
fn check_order(a: &Path, b: &Path) {
    assert_eq!(a.cmp(b), b.cmp(a).reverse());
    assert_eq!(a.cmp(b).is_eq(), a == b, "{a} against {b}");
}

fn check_storage(path: &Path) {
    // FieldsV1 has no spelling for the root or for a pattern.
    if path.steps().is_empty() || path.steps().contains(&Step::AnyItem) {
        return;
    }

    let set = FieldSet::from_iter([path.clone()]);
    let stored = set.to_fields_v1();
    assert_eq!(FieldSet::from_fields_v1(&stored), Ok(set), "as {stored}");
}
