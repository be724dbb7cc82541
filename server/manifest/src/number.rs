//! Numbers as the API server stores them: a 64-bit signed integer, or else a double.

use serde_json::Value;

/// A whole double is stored in its shortest digits, padded with zeros, and so comes back as an integer.
pub(crate) fn from_float(float: f64) -> Value {
    if float.fract() != 0.0 || float.abs() >= 1e20 {
        return float.into();
    }
    let digits = float.to_string();
    digits
        .parse::<i64>()
        .map(Value::from)
        .or_else(|_| digits.parse::<u64>().map(Value::from))
        .unwrap_or_else(|_| float.into())
}

pub(crate) fn from_unsigned(integer: u64) -> Value {
    i64::try_from(integer).map_or_else(|_| from_float(integer as f64), Value::from)
}
