//! What a YAML scalar means to kubectl, which follows YAML 1.1 without its dates and base 60.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use crate::number;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Scalar {
    Null,
    Boolean(bool),
    Integer(i64),
    Unsigned(u64),
    Float(f64),
    Text(String),
}

impl Scalar {
    /// What a scalar without quotes or tag stands for, unless that is its own text.
    pub fn implied_by(text: &str) -> Option<Self> {
        Some(match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
                Self::Boolean(true)
            }
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False"
            | "FALSE" => Self::Boolean(false),
            ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Self::Float(f64::INFINITY),
            "-.inf" | "-.Inf" | "-.INF" => Self::Float(f64::NEG_INFINITY),
            ".nan" | ".NaN" | ".NAN" => Self::Float(f64::NAN),
            _ => match text.as_bytes().first()? {
                b'0'..=b'9' | b'+' | b'-' => {
                    let digits = text.replace('_', "");
                    integer(&digits).or_else(|| float(&digits))?
                }
                b'.' if text.split('_').skip(1).all(starts_with_digit)
                    && !text.starts_with("._") =>
                {
                    float(&text.replace('_', ""))?
                }
                _ => return None,
            },
        })
    }

    /// A scalar with one of YAML's own tags, such as `int` for `!!int`.
    pub fn tagged(tag: &str, text: String) -> Result<Self, &'static str> {
        match (tag, Self::implied_by(&text)) {
            ("binary", _) => binary(&text).ok_or("a !!binary value is not base64 of UTF-8 text"),
            ("null", Some(scalar @ Self::Null))
            | ("bool", Some(scalar @ Self::Boolean(_)))
            | ("int", Some(scalar @ (Self::Integer(_) | Self::Unsigned(_))))
            | ("float", Some(scalar @ Self::Float(_))) => Ok(scalar),
            ("float", Some(Self::Integer(integer))) => Ok(Self::Float(integer as f64)),
            ("null" | "bool" | "int" | "float", _) => {
                Err("a value is not of the type that its tag names")
            }
            _ => Ok(Self::Text(text)),
        }
    }

    pub fn into_value(self) -> Result<Value, &'static str> {
        Ok(match self {
            Self::Null => Value::Null,
            Self::Boolean(boolean) => boolean.into(),
            Self::Integer(integer) => integer.into(),
            Self::Unsigned(integer) => number::from_unsigned(integer),
            Self::Float(float) if float.is_finite() => number::from_float(float),
            Self::Float(_) => {
                return Err("Kubernetes cannot store infinity or NaN; quote the value");
            }
            Self::Text(text) => text.into(),
        })
    }

    /// kubectl resolves a key like a value, and then prints it: `on` becomes "true".
    pub fn into_key(self) -> Result<String, &'static str> {
        match self {
            Self::Null => Err("a key is empty or null; quote it"),
            Self::Unsigned(_) => Err("a key is too large a number; quote it"),
            Self::Boolean(boolean) => Ok(boolean.to_string()),
            Self::Integer(integer) => Ok(integer.to_string()),
            Self::Float(float) => Ok(float_key(float as f32)),
            Self::Text(text) => Ok(text),
        }
    }
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn integer(text: &str) -> Option<Scalar> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    // kubectl takes a sign after the prefix in just one spelling: 0b-11.
    if digits.starts_with(['+', '-']) && !text.starts_with("0b") {
        return None;
    }
    let magnitude = i128::from_str_radix(digits, radix).ok()?;
    let integer = if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    };
    match i64::try_from(integer) {
        Ok(integer) => Some(Scalar::Integer(integer)),
        Err(_) if starts_with_digit(text) => u64::try_from(integer).ok().map(Scalar::Unsigned),
        Err(_) => None,
    }
}

/// Rust's syntax for floats is YAML's, but for the words `inf` and `nan`, which are not finite.
fn float(text: &str) -> Option<Scalar> {
    text.parse()
        .ok()
        .filter(|float: &f64| float.is_finite())
        .map(Scalar::Float)
}

fn binary(text: &str) -> Option<Scalar> {
    let bytes = BASE64_STANDARD
        .decode(text.replace(['\r', '\n'], ""))
        .ok()?;
    String::from_utf8(bytes).ok().map(Scalar::Text)
}

/// Go's `%g` in the shortest digits of a 32-bit float.
fn float_key(float: f32) -> String {
    let scientific = format!("{float:e}");
    match scientific
        .split_once('e')
        .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)))
    {
        Some((_, -4..6)) => float.to_string(),
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None => scientific
            .to_lowercase()
            .replace("inf", ".inf")
            .replace("nan", ".nan"),
    }
}
