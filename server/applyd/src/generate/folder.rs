//! The output folder. A file that applyd did not write is never changed or removed.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail, ensure};
use applyd_codegen::{Files, MARK};
use walkdir::{DirEntry, WalkDir};

/// How a folder differs from what it should hold. All paths but the root are relative to it.
pub struct Folder<'a> {
    root: &'a Path,
    missing: BTreeMap<&'a Path, &'a str>,
    changed: BTreeMap<&'a Path, &'a str>,
    stale: Vec<PathBuf>,
}

impl<'a> Folder<'a> {
    pub fn compare(root: &'a Path, files: &'a Files) -> anyhow::Result<Self> {
        let missing = files
            .iter()
            .map(|(path, text)| (Path::new(path), text.as_str()))
            .collect();
        let mut folder = Self {
            root,
            missing,
            changed: BTreeMap::new(),
            stale: Vec::new(),
        };
        if !root.exists() {
            return Ok(folder);
        }
        ensure!(root.is_dir(), "{root:?} is not a folder");
        let extension = files
            .keys()
            .next()
            .and_then(|path| Path::new(path).extension());
        let walk = WalkDir::new(root).min_depth(1).sort_by_file_name();
        for entry in walk
            .into_iter()
            .filter_entry(|entry| !is_left_by_tools(entry))
        {
            let entry = entry.with_context(|| format!("cannot read {root:?}"))?;
            if entry.file_type().is_dir() {
                continue;
            }
            let is_source = entry.file_type().is_file() && entry.path().extension() == extension;
            let found = if is_source {
                read_source(entry.path())?
            } else {
                String::new()
            };
            if !found
                .lines()
                .next()
                .is_some_and(|line| line.ends_with(MARK))
            {
                bail!(
                    "{:?} is not part of this output: give --out a folder of its own",
                    entry.path()
                );
            }
            let path = entry.path().strip_prefix(root)?;
            match folder.missing.remove_entry(path) {
                Some((path, wanted)) if wanted != found => {
                    folder.changed.insert(path, wanted);
                }
                Some(_) => {}
                None => folder.stale.push(path.to_owned()),
            }
        }
        Ok(folder)
    }

    /// A line for each file.
    pub fn differences(&self) -> Vec<String> {
        let line =
            |state: &str, path: &Path| format!("{state}: {}", self.root.join(path).display());
        let missing = self.missing.keys().map(|path| line("missing", path));
        let changed = self.changed.keys().map(|path| line("changed", path));
        missing
            .chain(changed)
            .chain(self.stale.iter().map(|path| line("no longer needed", path)))
            .collect()
    }

    /// Files that are right are not touched, so that a build does not take them for changed.
    pub fn update(&self) -> anyhow::Result<()> {
        let outcome = if self.root.exists() {
            self.renew()
        } else {
            self.create()
        };
        outcome.with_context(|| format!("cannot write to {:?}", self.root))
    }

    fn create(&self) -> io::Result<()> {
        let root = std::path::absolute(self.root)?;
        let parent = root.parent().unwrap_or(&root);
        fs::create_dir_all(parent)?;
        self.stage(parent, |staged| fs::rename(staged, &root))
    }

    fn renew(&self) -> io::Result<()> {
        if self.missing.is_empty() && self.changed.is_empty() && self.stale.is_empty() {
            return Ok(());
        }
        self.stage(self.root, |staged| {
            // These go first: where case does not count, one may have the name of a new file.
            for path in &self.stale {
                fs::remove_file(self.root.join(path))?;
                if let Some(package) = path.parent().filter(|parent| *parent != Path::new("")) {
                    // It fails, as it should, unless that was the last file.
                    let _ = fs::remove_dir(self.root.join(package));
                }
            }
            let mut paths = self.missing.keys().chain(self.changed.keys());
            paths.try_for_each(|path| {
                fs::rename(staged.join(path), with_parent(self.root.join(path))?)
            })
        })
    }

    /// Writes all new text to a hidden folder before `commit` moves any, so that a full disk changes nothing.
    fn stage(&self, inside: &Path, commit: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        let hidden = tempfile::Builder::new()
            .prefix(".applyd-")
            .tempdir_in(inside)?;
        // Unlike the temporary folder, this one gets the usual permissions.
        let staged = hidden.path().join("staged");
        for (path, text) in self.missing.iter().chain(&self.changed) {
            fs::write(with_parent(staged.join(path))?, text)?;
        }
        commit(&staged)
    }
}

fn is_left_by_tools(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".") || entry.file_name() == "__pycache__"
}

/// As it was written, even if git or an editor has since changed the line ends or added a byte order mark.
fn read_source(path: &Path) -> anyhow::Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {path:?}"))?;
    Ok(String::from_utf8_lossy(&bytes)
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n"))
}

fn with_parent(file: PathBuf) -> io::Result<PathBuf> {
    file.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .map(|()| file)
}
