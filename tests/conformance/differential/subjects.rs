//! The kinds under test, read from the files in `subjects/`.

use applyd_manifest::{Limits, read_value};
use serde::Deserialize;
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Subjects {
    pub fixtures: Vec<Fixture>,
    pub subjects: Vec<Subject>,
}

#[derive(Deserialize)]
pub struct Fixture {
    pub collection: String,
    pub object: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Subject {
    pub collection: String,
    /// Templates.
    pub manifest: Value,
    pub status: Option<Value>,
    /// How many times more often than others it is drawn.
    pub weight: Option<usize>,
    #[serde(default)]
    pub scales: bool,
    /// The fake finishes such a deletion by itself, and a bare API server does not.
    #[serde(default)]
    pub needs_controllers_to_go: bool,
    /// A write to the status of a missing Service creates one that has no address and can never be
    /// changed. The fake answers 404, so that step is left out.
    #[serde(default)]
    pub created_by_status: bool,
}

impl Subjects {
    pub fn load() -> Self {
        let mut all = Self::default();
        for text in [
            include_str!("../subjects/builtin.yaml"),
            include_str!("../subjects/lesser.yaml"),
            include_str!("../subjects/custom.yaml"),
        ] {
            let file: Self =
                serde_json::from_value(read_value(text, Limits::default()).unwrap()).unwrap();
            all.fixtures.extend(file.fixtures);
            all.subjects.extend(file.subjects);
        }
        all
    }

    pub fn draw(&self, rng: &mut fastrand::Rng) -> &Subject {
        let weighted = self
            .subjects
            .iter()
            .flat_map(|it| std::iter::repeat_n(it, it.weight.unwrap_or(1)));
        rng.choice(weighted.collect::<Vec<_>>()).unwrap()
    }
}

impl Subject {
    pub fn is_custom(&self) -> bool {
        self.collection.contains(".example.com/")
    }
}
