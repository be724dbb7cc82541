//! `-f`: files, folders and standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use applyd_api::v1::Manifest;
use applyd_manifest::{Document, Limits, Reader, decode_file};
use walkdir::{DirEntry, WalkDir};

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

#[derive(clap::Args)]
#[group(skip)]
pub struct Files {
    /// A YAML or JSON file, a folder of them, or - for standard input
    #[arg(short, long, value_name = "PATH", num_args = 1..)]
    filename: Vec<PathBuf>,
    /// Also read the folders inside a folder
    #[arg(short = 'R', long, requires = "filename")]
    recursive: bool,
}

impl Files {
    /// As `-f` with these paths.
    pub fn of(filename: Vec<PathBuf>) -> Self {
        Self {
            filename,
            recursive: false,
        }
    }

    /// A manifest for each file, with the options of `template`. Parsing is left to the service.
    pub fn read(&self, template: &Manifest) -> anyhow::Result<Vec<Manifest>> {
        let mut manifests = Vec::new();
        let mut room = Limits::default().max_bytes;
        for given in &self.filename {
            for path in self.expand(given)? {
                let (source, content) = read_text(&path, room)?;
                room -= content.len();
                manifests.push(Manifest {
                    source,
                    content,
                    ..template.clone()
                });
            }
        }
        Ok(manifests)
    }

    fn expand(&self, path: &Path) -> anyhow::Result<Vec<PathBuf>> {
        if is_stdin(path) || !path.is_dir() {
            return Ok(vec![path.to_owned()]);
        }
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
        let walk = walk
            .min_depth(1)
            .max_depth(if self.recursive { usize::MAX } else { 1 });
        let mut files = Vec::new();
        for entry in walk
            .into_iter()
            .filter_entry(|entry| !is_hidden(entry.path()))
        {
            match entry {
                Ok(entry) if is_manifest(&entry) => files.push(entry.into_path()),
                Ok(_) => {}
                // An editor's lock, such as `.#web.yaml`, is a link to nowhere.
                Err(error) if error.depth() > 0 && error.path().is_some_and(is_hidden) => {}
                Err(error) => return Err(anyhow!("cannot read {}: {error}", path.display())),
            }
        }
        let advice = if self.recursive {
            ""
        } else {
            "; -R also reads the folders inside it"
        };
        ensure!(
            !files.is_empty(),
            "{} has no .yaml, .yml or .json file{advice}",
            path.display()
        );
        Ok(files)
    }
}

/// kubectl's guard: with `-n staging`, a file that says `prod` is a mistake and not an exception.
/// What cannot be read is left for the service to report.
pub fn refuse_other_namespaces(manifests: &[Manifest], namespace: &str) -> anyhow::Result<()> {
    let mut reader = Reader::new(Limits::default());
    for Manifest {
        source, content, ..
    } in manifests.iter().filter(|_| !namespace.is_empty())
    {
        for Document { object, line, .. } in reader.objects(content).unwrap_or_default() {
            let named = object["metadata"]["namespace"].as_str().unwrap_or_default();
            ensure!(
                named.is_empty() || named == namespace,
                "{source}:{line}: the object is in namespace {named:?}, and -n says {namespace:?}; leave -n out"
            );
        }
    }
    Ok(())
}

/// A blank file is what a failed `helm template > file` leaves, and its objects would be pruned.
pub fn refuse_blanks(manifests: &[Manifest]) -> anyhow::Result<()> {
    let Some(blank) = manifests
        .iter()
        .find(|manifest| manifest.content.trim().is_empty())
    else {
        return Ok(());
    };
    bail!(
        "{} is empty; remove it, or pass --prune-allow-empty to prune what it held",
        blank.source
    )
}

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Such as `.git`, the `._web.yaml` that macOS leaves, and the `..data` of a mounted ConfigMap.
fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn is_manifest(entry: &DirEntry) -> bool {
    let extension = entry.path().extension().unwrap_or_default();
    entry.file_type().is_file()
        && EXTENSIONS
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
}

/// A file's name for messages, and its text, which takes at most `room` bytes.
fn read_text(path: &Path, room: usize) -> anyhow::Result<(String, String)> {
    // UTF-16 takes up to twice the bytes, and its mark.
    let most = 2 * room + 4;
    let mut bytes = Vec::new();
    let mut read = |from: &mut dyn Read| from.take(most as u64).read_to_end(&mut bytes);
    let (source, outcome) = if is_stdin(path) {
        ("stdin".to_owned(), read(&mut io::stdin()))
    } else {
        (
            path.display().to_string(),
            File::open(path).and_then(|mut file| read(&mut file)),
        )
    };
    let too_large = || {
        format!(
            "{source}: the manifests exceed the limit of {} bytes",
            Limits::default().max_bytes
        )
    };
    ensure!(
        outcome.with_context(|| format!("cannot read {source}"))? < most,
        too_large()
    );
    let text = decode_file(&bytes).map_err(|error| anyhow!("{source}:{}: {error}", error.line))?;
    ensure!(text.len() <= room, too_large());
    Ok((source, text))
}
