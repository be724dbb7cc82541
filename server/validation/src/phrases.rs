//! The few phrases of the real server that a client is known to act on, each with that client.

/// applyd: before the value that a cause quotes, which it cuts out.
pub const INVALID_VALUE: &str = "Invalid value";
/// applyd: the same for a value outside an enumeration.
pub const UNSUPPORTED_VALUE: &str = "Unsupported value";
/// applyd: before the objection of a cause that quotes no value.
pub const FORBIDDEN: &str = "Forbidden";

/// applyd: between spaces, it shows that a cause comes from a keyword of OpenAPI and from no rule.
pub(crate) const IN_BODY: &str = "in body";
/// applyd: before the text of a rule that has no message, by which it finds that rule.
pub(crate) const FAILED_RULE: &str = "failed rule";
/// applyd: this cause is no fault of a field.
pub(crate) const NOT_CHECKED: &str = "rules were not checked";

/// applyd: at the end of a cause, `object: "null"` shows that a merge has emptied the field.
pub(crate) fn expected_and_found(expected: &str, quoted: &str) -> String {
    format!("{expected}: {quoted}")
}
