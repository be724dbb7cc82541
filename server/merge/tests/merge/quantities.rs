//! Quantities.

use std::cmp::Ordering::{Equal, Greater, Less};

use applyd_merge::{canonical_quantity, compare_quantities};

#[test]
fn a_quantity_is_spelt_as_the_server_stores_it() {
    for (written, stored) in [
        ("37000m", "37"),
        ("0.062", "62m"),
        ("58000", "58k"),
        ("7168Ti", "7Pi"),
        ("3.25Mi", "3328Ki"),
        ("730Mi", "730Mi"),
        ("0.375Ki", "384"),
        ("2.7Ki", "2764800m"),
        ("6e7", "60e6"),
        ("-0.0", "0"),
        ("0.00000000007", "1n"),
        ("4300Ei", "9223372036854775807"),
        ("8.250", "8.250"),
        ("+46", "+46"),
    ] {
        assert_eq!(
            canonical_quantity(written).as_deref(),
            Some(stored),
            "{written}"
        );
    }
    for text in ["", "3K", "7e+", "64 Mi", "12KB", "4..2", "plenty"] {
        assert_eq!(canonical_quantity(text), None, "{text}");
    }
}

#[test]
fn quantities_compare_by_their_exact_amount() {
    for (a, order, b) in [
        ("6Ti", Greater, "6T"),
        ("3Mi", Equal, "3145728000m"),
        ("72057594037927937", Greater, "72057594037927936"),
        ("-48k", Less, "-47k"),
        ("-6u", Less, "0m"),
        ("-0.0", Equal, "0Pi"),
        ("7e1500", Greater, "8E"),
        ("7e1900000000", Greater, "8E"),
    ] {
        assert_eq!(compare_quantities(a, b), Some(order), "{a} against {b}");
        assert_eq!(
            compare_quantities(b, a),
            Some(order.reverse()),
            "{b} against {a}"
        );
    }
}
