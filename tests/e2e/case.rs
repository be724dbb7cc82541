//! The inputs in tests/cases. Each folder's README gives the steps and the right outcome.

use std::fs;
use std::path::{Path, PathBuf};

use applyd_harness::Scene;
use serde_json::Value;

pub struct Case {
    folder: PathBuf,
    group: String,
}

impl Case {
    pub fn new(scene: &Scene, name: &str) -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../../tests/cases")
            .join(name);
        Self {
            folder,
            group: scene.group.clone(),
        }
    }

    /// The file with this number, with the scene's API group in place of example.com.
    pub fn text(&self, number: u32) -> String {
        let mut files = fs::read_dir(&self.folder).unwrap().map(Result::unwrap);
        let file = files.find(|file| {
            file.file_name()
                .to_string_lossy()
                .starts_with(&format!("{number}-"))
        });
        fs::read_to_string(file.unwrap().path())
            .unwrap()
            .replace("example.com", &self.group)
    }

    /// The same as an object, for other writers and for looking it up.
    pub fn object(&self, number: u32) -> Value {
        applyd_manifest::read_value(&self.text(number), Default::default()).unwrap()
    }
}
