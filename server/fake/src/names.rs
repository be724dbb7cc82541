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
        | "PodDisruptionBudget" => path_segment,
        _ => dns_subdomain,
    }
}

pub fn path_segment(name: &str) -> Verdict {
    ensure(
        !matches!(name, "." | "..") && !name.contains(['/', '%']),
        "has to fit into a URL's path: no / or %, and more than dots",
    )
}

pub fn dns_label(name: &str) -> Verdict {
    ensure(
        name.len() <= 63 && is_dns_label(name),
        "is no DNS label: up to 63 of a-z, 0-9 and inner hyphens",
    )
}

pub fn dns_subdomain(name: &str) -> Verdict {
    ensure(
        name.len() <= 253 && name.split('.').all(is_dns_label),
        "is no DNS name: up to 253 of a-z, 0-9, and inner hyphens and dots",
    )
}

pub fn service_name(name: &str) -> Verdict {
    dns_label(name)?;
    ensure(
        name.starts_with(char::is_alphabetic),
        "has to begin with a letter",
    )
}

pub fn port_name(name: &str) -> Verdict {
    ensure(
        name.len() <= 15
            && is_dns_label(name)
            && name.contains(char::is_alphabetic)
            && !name.contains("--"),
        "is no name of a port: up to 15 of a-z, 0-9 and single inner hyphens, with a letter",
    )
}

/// A label's or annotation's key, or a finalizer: `app`, `example.com/app`.
pub fn qualified_name(name: &str) -> Verdict {
    let (prefix, name) = name
        .split_once('/')
        .map_or((None, name), |(prefix, name)| (Some(prefix), name));

    prefix.map_or(Ok(()), dns_subdomain)?;
    ensure(!name.is_empty(), "lacks its name")?;
    label_value(name)
}

pub fn label_value(value: &str) -> Verdict {
    ensure(
        value.is_empty() || (value.len() <= 63 && is_label_text(value)),
        "takes up to 63 letters, digits, and inner hyphens, underscores and dots",
    )
}

/// A key of a ConfigMap or Secret.
pub fn config_key(key: &str) -> Verdict {
    ensure(
        (1..=253).contains(&key.len()) && key.chars().all(is_label_character),
        "takes up to 253 letters, digits, hyphens, underscores and dots",
    )?;
    ensure(
        key != "." && !key.starts_with(".."),
        "cannot be a dot, or begin with two",
    )
}

pub fn ensure(holds: bool, otherwise: &'static str) -> Verdict {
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
