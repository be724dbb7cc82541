//! CEL's functions and those that Kubernetes adds. Most come from `kube-cel`, and the rest are here because
//! its answers differ from the server's. One that is in neither place leaves its rule unchecked.

use std::{
    iter,
    sync::{Arc, LazyLock},
};

use applyd_merge::{canonical_quantity, compare_quantities};
use kube_cel::{
    KubeCelExt,
    cel::{
        Context, ExecutionError, Value,
        common::ast::{CallExpr, Expr},
        parser::Expression,
    },
};
use regex::Regex;

use super::{
    duration::parse_duration,
    patterns::Patterns,
    url,
    value::{Extra, Fault, Outcome, as_extra, as_list, as_optional, optional},
};

static LIBRARY: LazyLock<Context<'static>> = LazyLock::new(|| Context::default().with_all());

pub(super) const TYPE_NAMES: [&str; 10] = [
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "null_type",
    "string",
    "type",
    "uint",
];

/// The library's functions that read text, and fail on the same text as the server's.
const READERS: &str = "int uint double timestamp ip cidr semver ip.isCanonical substring charAt";

/// The library's other functions whose answers are the server's. Their errors may be gaps.
const TRUSTED: &str = "bytes string format indexOf lastIndexOf lowerAscii upperAscii trim join split replace \
    isSorted sum min max sets.contains sets.equivalent sets.intersects optional.ofNonZeroValue \
    getFullYear getMonth getDate getDayOfMonth getDayOfWeek getDayOfYear getHours getMinutes getSeconds \
    getMilliseconds isGreaterThan isLessThan compareTo add sub isInteger asInteger asApproximateFloat sign \
    isIP family isLoopback isUnspecified isGlobalUnicast isLinkLocalMulticast isLinkLocalUnicast \
    isCIDR containsIP containsCIDR masked prefixLength isSemver major minor patch validate \
    format.dns1123Label format.dns1123Subdomain format.dns1035Label format.qualifiedName format.labelValue";

/// The functions that [`call`] answers by itself.
const OWN: &str = "dyn type size optional.none optional.of hasValue value first last contains startsWith \
    endsWith matches find findAll duration isQuantity quantity isURL url getScheme getHost getHostname \
    getPort getEscapedPath getQuery";

pub(super) fn is_known(name: &str) -> bool {
    let mut known = [OWN, READERS, TRUSTED]
        .into_iter()
        .flat_map(str::split_whitespace);
    known.any(|it| it == name)
}

/// The library holds a quantity in 128 bits, down to billionths.
const MAX_QUANTITY: &str = "1e27";

pub(super) fn call(
    name: &str,
    target: Option<&Value>,
    arguments: &[Value],
    patterns: &Patterns,
) -> Outcome {
    use Value::{Bool, Bytes, Duration, Float, Int, List, Map, String as Text, Timestamp, UInt};

    let as_plain =
        |value: &Value| as_list(value).map_or_else(|| value.clone(), |items| List(items.clone()));
    let operands: Vec<_> = target.into_iter().chain(arguments).map(as_plain).collect();
    let library = |operands: &[Value]| call_library(name, target.is_some(), operands);
    let error = |message: &str| Fault::Error(message.to_owned());
    let count = |count: usize| Int(count.try_into().unwrap_or(i64::MAX));
    if let [only] = operands.as_slice()
        && let Some(Extra::Url(url)) = as_extra(only)
    {
        return url::part(url, name);
    }
    Ok(match (name, operands.as_slice()) {
        ("dyn", [_]) => arguments.first().ok_or(Fault::Unknown)?.clone(),
        ("type", [value]) => Extra::Type(type_name(value).ok_or(Fault::Unknown)?).into(),
        ("size", [Text(text)]) => count(text.chars().count()),
        ("size", [Bytes(bytes)]) => count(bytes.len()),
        ("size", [List(items)]) => count(items.len()),
        ("size", [Map(map)]) => count(map.map.len()),

        ("optional.none", []) => optional(None),
        ("optional.of", [_]) => optional(arguments.first().cloned()),
        ("hasValue", [value]) => as_optional(value).ok_or(Fault::Unknown)?.is_some().into(),
        ("value", [value]) => {
            let held = as_optional(value).ok_or(Fault::Unknown)?;
            held.ok_or_else(|| error("the optional holds nothing"))?
                .clone()
        }
        ("first", [List(items)]) => optional(items.first().cloned()),
        ("last", [List(items)]) => optional(items.last().cloned()),
        ("min" | "max", [List(items)]) if items.is_empty() => {
            return Err(error(&format!("an empty list has no {name}")));
        }

        // The library does not check a sum for overflow, and panics on a huge precision.
        ("sum", [List(items)]) if let Some(Int(_) | UInt(_) | Duration(_)) = items.first() => {
            let mut terms = items.iter().cloned();
            let first = terms.next().ok_or(Fault::Unknown)?;
            terms
                .try_fold(first, |sum, term| sum + term)
                .map_err(|_| error("integer overflow"))?
        }
        ("format", [Text(text), _]) if text.split("%.").skip(1).any(starts_with_thousands) => {
            return Err(Fault::Unknown);
        }

        ("contains", [Text(text), Text(part)]) => text.contains(part.as_str()).into(),
        ("startsWith", [Text(text), Text(part)]) => text.starts_with(part.as_str()).into(),
        ("endsWith", [Text(text), Text(part)]) => text.ends_with(part.as_str()).into(),
        ("matches" | "find" | "findAll", [Text(text), Text(pattern), limit @ ..]) => {
            let regex = patterns.get(pattern).ok_or(Fault::Unknown)?;
            search(name, text, &regex, limit.first()).ok_or(Fault::Unknown)?
        }
        (
            "size" | "contains" | "startsWith" | "endsWith" | "matches" | "quantity",
            [Int(_), ..],
        ) => {
            return Err(Fault::NoOverload);
        }
        ("split", [_, Text(separator), ..]) if separator.is_empty() => return Err(Fault::Unknown),
        ("replace", [unlimited @ .., Int(..0)]) => library(unlimited)?,

        ("string", [Bool(truth)]) => truth.to_string().into(),
        ("string", [Duration(_) | Timestamp(_)]) => return Err(Fault::Unknown),
        // Outside this range the server writes an exponent.
        ("string", [Float(number)]) if !(1e-4..1e6).contains(&number.abs()) => {
            return Err(Fault::Unknown);
        }

        ("duration", [Text(text)]) => {
            Duration(parse_duration(text).ok_or_else(|| error("the text is no duration"))?)
        }
        (_, [Timestamp(time)]) => library(&[Timestamp(time.to_utc().into())])?,
        // The library ignores a time zone.
        (_, [Timestamp(_), _]) => return Err(Fault::Unknown),

        ("isQuantity", [Text(text)]) => quantity(text).is_some().into(),
        ("quantity", [Text(text)]) => {
            let text = quantity(text).ok_or_else(|| error("the text is no quantity"))?;
            if compare_quantities(text.trim_start_matches('-'), MAX_QUANTITY)
                .is_none_or(|it| it.is_gt())
            {
                return Err(Fault::Unknown);
            }
            ask_library(name, false, &[text.into()]).or(Err(Fault::Unknown))?
        }
        // The server denies it of some whole amounts, such as `1000m`.
        ("isInteger", _) if matches!(library(&operands), Ok(Bool(true))) => {
            return Err(Fault::Unknown);
        }
        // The library lets a version's build count in comparisons.
        ("semver", [Text(text), options @ ..]) if text.contains('+') => {
            library(&operands)?;
            library(&[&[text.split('+').next().into()], options].concat())?
        }
        // The library limits each label of a subdomain, and the server only the whole.
        ("validate", [format, Text(text)])
            if text.split('.').any(|label| label.len() > 63)
                && ask_library("format.dns1123Subdomain", false, &[]).as_ref() == Ok(format) =>
        {
            return Err(Fault::Unknown);
        }
        ("isURL", [Text(text)]) => url::is_valid(text)?.into(),
        ("url", [Text(text)]) if url::is_valid(text)? => Extra::Url(Arc::clone(text)).into(),
        ("url", [Text(_)]) => return Err(error("the text is no URL")),
        _ => library(&operands)?,
    })
}

fn type_name(value: &Value) -> Option<&'static str> {
    Some(match value {
        Value::Bool(_) => "bool",
        Value::Bytes(_) => "bytes",
        Value::Float(_) => "double",
        Value::Int(_) => "int",
        Value::List(_) => "list",
        Value::Null => "null_type",
        Value::String(_) => "string",
        Value::UInt(_) => "uint",
        _ => return None,
    })
}

fn search(name: &str, text: &str, regex: &Regex, limit: Option<&Value>) -> Option<Value> {
    let mut found = regex.find_iter(text).map(|found| found.as_str());
    Some(match (name, limit) {
        ("matches", _) => found.next().is_some().into(),
        ("find", _) => found.next().unwrap_or_default().into(),
        (_, Some(Value::Int(limit @ 0..))) => found
            .take((*limit).try_into().ok()?)
            .collect::<Vec<_>>()
            .into(),
        _ => found.collect::<Vec<_>>().into(),
    })
}

/// Unlike a quantity field, a quantity in a rule may not have spaces around it.
fn quantity(text: &str) -> Option<String> {
    canonical_quantity(text).filter(|_| text.trim() == text)
}

fn call_library(name: &str, is_method: bool, operands: &[Value]) -> Outcome {
    let is_in = |names: &str| names.split(' ').any(|known| known == name);
    // The library finds no two lists or maps equal.
    let mut items = operands
        .iter()
        .filter_map(as_list)
        .flat_map(|items| items.iter());
    let has_nested =
        items.any(|item| matches!(item, Value::List(_) | Value::Map(_) | Value::Opaque(_)));
    if has_nested || !(is_in(READERS) || is_in(TRUSTED)) {
        return Err(Fault::Unknown);
    }
    ask_library(name, is_method, operands).map_err(|error| match (error, operands) {
        (ExecutionError::FunctionError { message, .. }, [Value::String(_), ..])
            if is_in(READERS) =>
        {
            Fault::Error(message)
        }
        (ExecutionError::FunctionError { message, .. }, _) if name == "asInteger" => {
            Fault::Error(message)
        }
        _ => Fault::Unknown,
    })
}

/// The library's functions can be reached only through an expression.
fn ask_library(name: &str, is_method: bool, operands: &[Value]) -> Result<Value, ExecutionError> {
    let mut scope = LIBRARY.new_inner_scope();
    let mut variables = iter::zip(0.., operands).map(|(id, operand)| {
        scope.add_variable_from_value(id.to_string(), operand);
        Expression {
            id,
            expr: Expr::Ident(id.to_string()),
        }
    });
    let target = if is_method {
        variables.next().map(Box::new)
    } else {
        None
    };
    let call = CallExpr {
        func_name: name.to_owned(),
        target,
        args: variables.collect(),
    };
    scope.resolve(&Expression {
        id: 0,
        expr: Expr::Call(call),
    })
}

fn starts_with_thousands(text: &str) -> bool {
    text.bytes().take_while(u8::is_ascii_digit).count() > 3
}
