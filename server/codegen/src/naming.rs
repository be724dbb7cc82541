//! The package and name of each class.

use std::collections::BTreeMap;

use crate::{
    identifier::{Scope, pascal, snake},
    model::{Class, ClassId, Step},
};

/// Classes with their names.
pub struct Library<'a> {
    pub classes: Vec<Class<'a>>,
    /// For each class.
    pub names: Vec<Name>,
    /// The classes of each package, sorted by name.
    pub packages: BTreeMap<String, Vec<ClassId>>,
}

#[derive(Clone, Default)]
pub struct Name {
    /// Such as `apps_v1`. It has at least two words, so it is no keyword.
    pub package: String,
    pub class: String,
}

impl<'a> Library<'a> {
    /// `reserved` lists the names that no class may have.
    pub fn new(classes: Vec<Class<'a>>, reserved: &'static str) -> Self {
        let mut by_prefix = BTreeMap::<_, Vec<_>>::new();
        for (id, class) in classes.iter().enumerate() {
            by_prefix.entry(split(class.owner).0).or_default().push(id);
        }
        let mut names = vec![Name::default(); classes.len()];
        let mut packages = BTreeMap::new();
        let mut package_scope = Scope::new("");
        for (prefix, mut ids) in by_prefix {
            let package = package_scope.claim(&package_name(prefix));
            let mut scope = Scope::new(reserved);
            // The nearer a class is to the top, the shorter the name that it may have.
            ids.sort_by_key(|&id| (classes[id].path.len(), classes[id].owner, &classes[id].path));
            for &id in &ids {
                names[id] = Name {
                    package: package.clone(),
                    class: class_name(&classes[id], &mut scope),
                };
            }
            ids.sort_by_key(|&id| &names[id].class);
            packages.insert(package, ids);
        }
        Self {
            classes,
            names,
            packages,
        }
    }
}

/// `io.k8s.api.apps.v1.Deployment` as `io.k8s.api.apps.v1` and `Deployment`.
fn split(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or(("", name))
}

/// A built-in type is named for its Go package, and a custom resource for its group, reversed.
fn package_name(prefix: &str) -> String {
    let (path, version) = split(prefix);
    let is_go_package = path.starts_with("io.k8s.api.") || path.contains(".pkg.apis.");
    let group = if is_go_package {
        split(path).1.to_owned()
    } else {
        Vec::from_iter(path.rsplit('.')).join(".")
    };
    format!("{}_{}", snake(&group), snake(version))
}

/// The owner's name, followed by as few of the last fields on the path as make it unique.
fn class_name(class: &Class, scope: &mut Scope) -> String {
    let owner = split(class.owner).1;
    let (mut name, mut fields) = (pascal(owner), String::new());
    let mut is_element = false;
    for step in class.path.iter().rev() {
        if let Step::Field(field) = step {
            fields = format!(
                "{} {fields}",
                if is_element {
                    singular(field)
                } else {
                    (*field).to_owned()
                }
            );
            name = pascal(&format!("{owner} {fields}"));
            if scope.is_free(&name) {
                break;
            }
        }
        is_element = *step == Step::Element;
    }
    scope.claim(&name)
}

fn singular(word: &str) -> String {
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    let stem = if word.len() <= 3 || ends_in(&["ss", "us", "is", "eries"]) {
        None
    } else if let Some(stem) = word.strip_suffix("ies") {
        return format!("{stem}y");
    } else if ends_in(&["sses", "xes", "tches", "nches", "shes", "liases", "tatuses"]) {
        word.strip_suffix("es")
    } else {
        word.strip_suffix('s')
    };
    stem.unwrap_or(word).to_owned()
}
