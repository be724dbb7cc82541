//! The objects in the files, for the flags that name one.
//!
//! A manifest's options hold for all of its objects, so one with options of its own must be taken
//! out of its file.

use std::collections::HashMap;

use anyhow::anyhow;
use applyd_api::v1::Manifest;
use applyd_manifest::{Document, Limits, Reader};
use serde_json::Value;

use super::terminal::Terminal;

/// What tells an object of the files from the others.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Identity {
    pub group: String,
    pub kind: String,
    /// Empty if neither the object nor `-n` names one.
    pub namespace: String,
    pub name: String,
}

impl Identity {
    fn of(object: &Value, default_namespace: &str) -> Self {
        let text = |pointer| object.pointer(pointer).and_then(Value::as_str);
        let group = text("/apiVersion").and_then(|it| Some(it.split_once('/')?.0));
        let namespace = text("/metadata/namespace").filter(|it| !it.is_empty());

        Self {
            group: group.unwrap_or_default().to_owned(),
            kind: text("/kind").unwrap_or_default().to_owned(),
            namespace: namespace.unwrap_or(default_namespace).to_owned(),
            name: text("/metadata/name").unwrap_or_default().to_owned(),
        }
    }

    /// Whether `text`, which is `KIND` in any case or `KIND.GROUP`, is its kind.
    pub fn is_of(&self, text: &str) -> bool {
        match text.split_once('.') {
            Some((kind, group)) => kind.eq_ignore_ascii_case(&self.kind) && group == self.group,
            None => text.eq_ignore_ascii_case(&self.kind),
        }
    }
}

pub struct Inventory {
    files: Vec<(Manifest, Vec<Document>)>,
    namespace: String,
}

impl Inventory {
    /// `namespace` is that of `-n`.
    pub fn read(manifests: Vec<Manifest>, namespace: &str) -> anyhow::Result<Self> {
        let mut reader = Reader::new(Limits::default());
        let mut files = Vec::new();

        for manifest in manifests {
            let documents = reader
                .objects(&manifest.content)
                .map_err(|error| anyhow!("{}:{}: {error}", manifest.source, error.line))?;
            files.push((manifest, documents));
        }

        Ok(Self {
            files,
            namespace: namespace.to_owned(),
        })
    }

    pub fn objects(&self) -> Vec<Identity> {
        let documents = self.files.iter().flat_map(|(_, documents)| documents);

        documents
            .map(|document| Identity::of(&document.object, &self.namespace))
            .collect()
    }

    /// The files in their order, with each object in `own` as a manifest that has those options.
    pub fn into_manifests(
        self,
        own: &HashMap<Identity, Manifest>,
        terminal: &Terminal,
    ) -> Vec<Manifest> {
        let options_of = |it: &Document| own.get(&Identity::of(&it.object, &self.namespace));
        let mut manifests = Vec::new();

        for (mut file, documents) in self.files {
            let shares_options = |a: &Document, b: &Document| options_of(a) == options_of(b);
            let parts: Vec<_> = documents.chunk_by(shares_options).collect();
            let content = std::mem::take(&mut file.content);
            let manifest = |part: &[Document], content| Manifest {
                content,
                source: file.source.clone(),
                ..part.first().and_then(options_of).unwrap_or(&file).clone()
            };

            if parts.len() < 2 {
                manifests.push(manifest(&documents, content));
                continue;
            }

            // The service will not see the text that these are about.
            for warning in documents.iter().flat_map(|it| &it.warnings) {
                terminal.warning(&format!("{}: {warning}", file.source));
            }
            manifests.extend(parts.into_iter().map(|it| manifest(it, on_their_lines(it))));
        }
        manifests
    }
}

/// JSON with each object on the line where it began, so that messages point into the user's file.
fn on_their_lines(documents: &[Document]) -> String {
    let (mut text, mut line) = (String::new(), 1);

    for document in documents {
        text.push_str(&"\n".repeat(document.line.saturating_sub(line)));
        text.push_str(&document.object.to_string());
        line = line.max(document.line);
    }
    text
}
