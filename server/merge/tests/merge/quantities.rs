//! Quantities.

use std::cmp::Ordering::{Equal, Greater, Less};

use applyd_merge::{canonical_quantity, compare_quantities};

#[test]
fn a_quantity_is_spelt_as_the_server_stores_it() {
    for (written, stored) in [
        ("2000m", "2"),
        ("0.25", "250m"),
        ("1000", "1k"),
        ("2048Mi", "2Gi"),
        ("1.5Gi", "1536Mi"),
        ("1000Ki", "1000Ki"),
        ("0.5Ki", "512"),
        ("1.1Ki", "1126400m"),
        ("1e4", "10e3"),
        ("-0", "0"),
        ("0.0000000001", "1n"),
        ("100000000000Ei", "9223372036854775807"),
        ("1.500", "1.500"),
        ("+1", "+1"),
    ] {
        assert_eq!(canonical_quantity(written).as_deref(), Some(stored), "{written}");
    }
    for text in ["", "1K", "1e", "1 Gi", "1GB", "1.2.3", "ten"] {
        assert_eq!(canonical_quantity(text), None, "{text}");
    }
}

#[test]
fn quantities_compare_by_their_exact_amount() {
    for (a, order, b) in [
        ("1Gi", Greater, "1G"),
        ("1Ki", Equal, "1024000m"),
        ("9007199254740993", Greater, "9007199254740992"),
        ("-2", Less, "-1"),
        ("-1n", Less, "0"),
        ("-0", Equal, "0Gi"),
        ("1e2000000000", Greater, "1E"),
    ] {
        assert_eq!(compare_quantities(a, b), Some(order), "{a} against {b}");
        assert_eq!(compare_quantities(b, a), Some(order.reverse()), "{b} against {a}");
    }
}
