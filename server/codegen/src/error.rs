//! Why nothing was generated.

use crate::Kind;

/// Text from the input is quoted with escapes, so that a message is always one printable line.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error(
        "{0:?} is no kind: write its apiVersion and name, such as apps/v1/Deployment or v1/Service"
    )]
    KindSyntax(String),
    #[error("there is no kind {kind}{}", choices(.known))]
    UnknownKind { kind: Kind, known: Vec<Kind> },
    #[error("{0} has no schema with fields to make types from")]
    Schemaless(Kind),
    #[error("the CustomResourceDefinition {name:?} {problem}")]
    Definition { name: String, problem: String },
    #[error("the schema of {owner:?} is not valid at {path:?}: {problem}")]
    Schema {
        owner: String,
        path: String,
        problem: String,
    },
    #[error("this is no OpenAPI v3 document")]
    OpenApi,
    #[error(
        "{0:?} cannot name a package: write identifiers that are no keywords, with dots between them"
    )]
    Package(String),
}

fn choices(known: &[Kind]) -> String {
    let names: Vec<_> = known.iter().map(|kind| kind.name()).collect();
    if names.is_empty() {
        String::new()
    } else {
        format!("; that apiVersion has {}", names.join(", "))
    }
}
