//! The syntax of names, keys and label values. Each check's error says what is allowed.

pub type Verdict = Result<(), &'static str>;

/// The rule for the names of a built-in kind, or of custom resources for the empty kind.
pub fn rule_for(kind: &str) -> fn(&str) -> Verdict {
    match kind {
        "Namespace" | "StatefulSet" => dns_label,
        "Service" => service_name,
        "Role"
        | "ClusterRole"
        | "RoleBinding"
        | "ClusterRoleBinding"
        | "APIService"
        | "Event"
        | "IPAddress"
        | "CertificateSigningRequest"
        | "PodDisruptionBudget"
        | "CSIDriver" => path_segment,
        _ => dns_subdomain,
    }
}

pub fn path_segment(name: &str) -> Verdict {
    ensure(name != ".", "may not be '.'")?;
    ensure(name != "..", "may not be '..'")?;
    ensure(!name.contains('/'), "may not contain '/'")?;
    ensure(!name.contains('%'), "may not contain '%'")
}

pub fn dns_label(name: &str) -> Verdict {
    ensure(name.len() <= 63, "must be no more than 63 characters")?;
    ensure(
        is_dns_label(name),
        "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', \
         and must start and end with an alphanumeric character",
    )
}

pub fn dns_subdomain(name: &str) -> Verdict {
    ensure(name.len() <= 253, "must be no more than 253 characters")?;
    ensure(
        name.split('.').all(is_dns_label),
        "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', \
         and must start and end with an alphanumeric character",
    )
}

pub fn service_name(name: &str) -> Verdict {
    ensure(name.len() <= 63, "must be no more than 63 characters")?;
    ensure(
        is_dns_label(name) && name.starts_with(|first: char| first.is_ascii_lowercase()),
        "a DNS-1035 label must consist of lower case alphanumeric characters or '-', \
         start with an alphabetic character, and end with an alphanumeric character",
    )
}

pub fn port_name(name: &str) -> Verdict {
    ensure(name.len() <= 15, "must be no more than 15 characters")?;
    ensure(
        is_dns_label(name),
        "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)",
    )?;
    ensure(
        name.contains(|it: char| it.is_ascii_lowercase()),
        "must contain at least one letter (a-z)",
    )?;
    ensure(!name.contains("--"), "must not contain consecutive hyphens")
}

/// A label's or annotation's key, or a finalizer: `app`, `example.com/app`.
pub fn qualified_name(name: &str) -> Verdict {
    let (prefix, name) = name
        .split_once('/')
        .map_or((None, name), |(prefix, name)| (Some(prefix), name));
    prefix.map_or(Ok(()), dns_subdomain)?;
    ensure(
        name.len() <= 63,
        "name part must be no more than 63 characters",
    )?;
    ensure(
        is_label_text(name),
        "name part must consist of alphanumeric characters, '-', '_' or '.', \
         and must start and end with an alphanumeric character",
    )
}

pub fn label_value(value: &str) -> Verdict {
    ensure(value.len() <= 63, "must be no more than 63 characters")?;
    ensure(
        value.is_empty() || is_label_text(value),
        "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', \
         and must start and end with an alphanumeric character",
    )
}

/// A key of a ConfigMap or Secret.
pub fn config_key(key: &str) -> Verdict {
    ensure(key.len() <= 253, "must be no more than 253 characters")?;
    ensure(
        !key.is_empty() && key.chars().all(is_label_character),
        "a valid config key must consist of alphanumeric characters, '-', '_' or '.'",
    )?;
    ensure(
        key != "." && !key.starts_with(".."),
        "must not be '.' or start with '..'",
    )
}

fn ensure(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn is_dns_label(text: &str) -> bool {
    has_plain_ends(text)
        && text
            .chars()
            .all(|it| matches!(it, 'a'..='z' | '0'..='9' | '-'))
}

fn is_label_text(text: &str) -> bool {
    has_plain_ends(text) && text.chars().all(is_label_character)
}

fn is_label_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_' | '.')
}

fn has_plain_ends(text: &str) -> bool {
    let is_plain = |end: char| end.is_ascii_alphanumeric();
    text.starts_with(is_plain) && text.ends_with(is_plain)
}

/// `deployments.apps`, or `pods` in the core group.
pub fn qualified(noun: &str, group: &str) -> String {
    if group.is_empty() {
        noun.to_owned()
    } else {
        format!("{noun}.{group}")
    }
}

/// `apps/v1`, or `v1` in the core group.
pub fn api_version(group: &str, version: &str) -> String {
    if group.is_empty() {
        version.to_owned()
    } else {
        format!("{group}/{version}")
    }
}
