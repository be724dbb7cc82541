//! The API server's own record of who asked for what.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

/// A request is logged before it is served, so whoever has seen a reply finds its request in the log.
pub(crate) const POLICY: &str = r#"
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete, Panic]
rules: [{level: None, users: ["system:apiserver"]}, {level: Metadata}]
"#;

/// One request to the API server.
#[derive(Clone, Debug)]
pub struct AuditEvent {
    /// Such as "get", "list" or "patch".
    pub verb: String,
    /// The path and query.
    pub uri: String,
    /// Who sent it, such as "system:serviceaccount:shop:operator".
    pub user: String,
    /// Its User-Agent header.
    pub user_agent: String,
}

pub(crate) fn read(log: &Path) -> Result<Vec<AuditEvent>> {
    let log = fs::read(log)?;
    let complete_lines = log
        .split_inclusive(|&byte| byte == b'\n')
        .filter(|line| line.ends_with(b"\n"));
    complete_lines.map(parse).collect()
}

fn parse(line: &[u8]) -> Result<AuditEvent> {
    let event: Value = serde_json::from_slice(line)?;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    Ok(AuditEvent {
        verb: text(&event["verb"]),
        uri: text(&event["requestURI"]),
        user: text(&event["user"]["username"]),
        user_agent: text(&event["userAgent"]),
    })
}
