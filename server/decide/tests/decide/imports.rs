//! Which modules of `decide` and `engine` may import which.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::LazyLock;

use syn::visit::{self, Visit};
use syn::{Item, UseTree};

/// The segments of a path. That of a module starts with `crate`.
type Path = Vec<String>;
/// For each module, those that define what it uses.
type Imports = BTreeMap<Path, BTreeSet<Path>>;

static DECIDE: LazyLock<Imports> = LazyLock::new(|| imports_of_crate("decide"));
static ENGINE: LazyLock<Imports> = LazyLock::new(|| imports_of_crate("engine"));

#[test]
fn no_modules_import_each_other_in_a_circle() {
    for (name, imports) in [("decide", &*DECIDE), ("engine", &*ENGINE)] {
        assert!(imports.values().flatten().count() > 50, "{name} is unread");
        assert_eq!(circle(imports), None, "files of {name}");
        assert_eq!(circle(&by_folder(imports)), None, "folders of {name}");
    }
}

#[test]
fn cluster_memory_and_events_import_neither_each_other_nor_verbs() {
    assert_eq!(crossings(&ENGINE), [""; 0]);
}

#[test]
fn a_circle_is_found_however_the_import_is_spelt() {
    let spellings = [
        "use crate::b::inner::B;",
        "use super::b::{inner::{B as Other}};",
        "use crate::b::Exported;",
        "use crate::b::inner::*;",
        "use crate::b; fn f() { b::Exported::new(); }",
        "fn f(_: crate::b::Exported) {}",
        "fn f() { use crate::b::Exported; }",
        "fn f() { assert!(matches!(1, crate::b::Exported)); }",
    ];

    for spelling in spellings {
        let imports = imports_of_files(&[
            ("lib.rs", "mod a; mod b;"),
            ("a.rs", spelling),
            ("b/mod.rs", "pub mod inner; pub use inner::B as Exported;"),
            ("b/inner.rs", "use crate::a::A;"),
        ]);
        let expected = "crate::a -> crate::b::inner -> crate::a";
        assert_eq!(circle(&imports).as_deref(), Some(expected), "{spelling}");
    }
}

#[test]
fn a_circle_of_folders_and_a_crossing_are_found_where_files_form_no_circle() {
    let imports = imports_of_files(&[
        ("lib.rs", "mod memory; mod verbs;"),
        ("memory.rs", "use crate::verbs::plan::Plan;"),
        ("verbs/mod.rs", "mod apply; pub mod plan;"),
        ("verbs/apply.rs", "use crate::memory::Memory;"),
        ("verbs/plan.rs", ""),
    ]);

    assert_eq!(circle(&imports), None);
    assert_eq!(
        circle(&by_folder(&imports)).as_deref(),
        Some("crate::memory -> crate::verbs -> crate::memory")
    );
    assert_eq!(crossings(&imports), ["crate::memory -> crate::verbs::plan"]);
}

fn crossings(imports: &Imports) -> Vec<String> {
    let is_in =
        |module: &Path, folders: &[&str]| module.get(1).is_some_and(|it| folders.contains(&&**it));
    let lower = ["cluster", "memory", "events"];

    let mut crossings = Vec::new();
    for (from, targets) in imports.iter().filter(|(it, _)| is_in(it, &lower)) {
        for to in targets.iter().filter(|it| it.get(1) != from.get(1)) {
            if is_in(to, &lower) || is_in(to, &["verbs"]) {
                crossings.push(arrows([from, to]));
            }
        }
    }
    crossings
}

/// Each import as one between the two siblings that hold its ends.
fn by_folder(imports: &Imports) -> Imports {
    let mut folders = Imports::new();
    for (from, targets) in imports {
        for to in targets {
            if let Some(fork) = from.iter().zip(to).position(|(a, b)| a != b) {
                let targets = folders.entry(from[..=fork].to_vec()).or_default();
                targets.insert(to[..=fork].to_vec());
            }
        }
    }
    folders
}

fn circle(imports: &Imports) -> Option<String> {
    // A module that imports none of the remaining ones is in no circle.
    let mut rest = imports.clone();
    let next = |rest: &Imports, module: &Path| {
        let mut targets = rest[module].iter();
        targets.find(|it| rest.contains_key(*it)).cloned()
    };
    while let Some(leaf) = rest.keys().find(|it| next(&rest, it).is_none()) {
        rest.remove(&leaf.clone());
    }

    let mut walk = vec![rest.keys().next()?.clone()];
    loop {
        let module = next(&rest, walk.last()?)?;
        let start = walk.iter().position(|it| *it == module);
        walk.push(module);
        if let Some(start) = start {
            return Some(arrows(&walk[start..]));
        }
    }
}

fn arrows<'a>(modules: impl IntoIterator<Item = &'a Path>) -> String {
    let names: Vec<_> = modules.into_iter().map(|it| it.join("::")).collect();
    names.join(" -> ")
}

fn imports_of_crate(name: &str) -> Imports {
    let folder = format!("{}/../{name}/src", env!("CARGO_MANIFEST_DIR"));
    imports(&|file| fs::read_to_string(format!("{folder}/{file}")).ok())
}

fn imports_of_files(files: &[(&str, &str)]) -> Imports {
    imports(&|file| {
        let (_, text) = files.iter().find(|(name, _)| *name == file)?;
        Some((*text).to_owned())
    })
}

fn imports(read: &dyn Fn(&str) -> Option<String>) -> Imports {
    let mut modules = Modules::default();
    modules.load(vec!["crate".to_owned()], None, read);

    let mut imports = Imports::new();
    for (name, module) in &modules.0 {
        let paths = module.paths.iter();
        let targets = paths.filter_map(|path| modules.definer(name, path));
        imports.insert(name.clone(), targets.filter(|it| it != name).collect());
    }
    imports
}

#[derive(Default)]
struct Modules(BTreeMap<Path, Module>);

impl Modules {
    fn load(
        &mut self,
        name: Path,
        inline: Option<Vec<Item>>,
        read: &dyn Fn(&str) -> Option<String>,
    ) {
        let items = inline.unwrap_or_else(|| {
            let text = match name[1..].join("/").as_str() {
                "" => read("lib.rs"),
                stem => read(&format!("{stem}.rs")).or_else(|| read(&format!("{stem}/mod.rs"))),
            };
            let text = text.unwrap_or_else(|| panic!("{name:?} has no file"));
            syn::parse_file(&text).expect("the file is Rust").items
        });

        let mut module = Module::default();
        for item in items {
            if let Item::Mod(child) = item {
                let items = child.content.map(|(_, items)| items);
                self.load(joined(&name, &child.ident), items, read);
            } else {
                module.visit_item(&item);
            }
        }
        self.0.insert(name, module);
    }

    /// The module that defines what `path` names in `module`. None for another
    /// crate's item, and for a module, which counts only once it is used.
    fn definer(&self, module: &[String], path: &[String]) -> Option<Path> {
        let (first, rest) = path.split_first()?;
        let child = joined(module, first);

        match first.as_str() {
            "crate" => self.definer(&module[..1], rest),
            "super" => self.definer(module.split_last()?.1, rest),
            "self" => self.definer(module, rest),
            _ if self.0.contains_key(&child) && !rest.is_empty() => self.definer(&child, rest),
            _ => match self.0[module].bindings.get(first) {
                // `use anyhow::anyhow` must not lead back to itself.
                Some(bound) if bound[0] != *first || self.0.contains_key(&child) => {
                    self.definer(module, &[bound, rest].concat())
                }
                _ if self.0.contains_key(&child) => None,
                _ => Some(module.to_vec()),
            },
        }
    }
}

/// What one module's own text names.
#[derive(Default)]
struct Module {
    paths: Vec<Path>,
    /// The names that `use` brings in, re-exports among them.
    bindings: BTreeMap<String, Path>,
}

impl Module {
    fn add_use(&mut self, prefix: &[String], tree: &UseTree) {
        match tree {
            UseTree::Path(it) => self.add_use(&joined(prefix, &it.ident), &it.tree),
            UseTree::Group(it) => it.items.iter().for_each(|it| self.add_use(prefix, it)),
            UseTree::Glob(_) => self.paths.push(joined(prefix, "*")),
            UseTree::Rename(it) => self.bind(&it.rename, joined(prefix, &it.ident)),
            UseTree::Name(it) => match prefix.last() {
                Some(module) if it.ident == "self" => self.bind(module, prefix.to_vec()),
                _ => self.bind(&it.ident, joined(prefix, &it.ident)),
            },
        }
    }

    fn bind(&mut self, name: impl ToString, path: Path) {
        self.paths.push(path.clone());
        self.bindings.insert(name.to_string(), path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            let segments = path.segments.iter();
            self.paths
                .push(segments.map(|it| it.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    /// A macro's arguments have no grammar, so its paths are found in the text.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let text = call.tokens.to_string().replace(" :: ", "::");
        let words = text.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
        for path in words.filter(|word| word.contains("::")) {
            self.paths
                .push(path.split("::").map(str::to_owned).collect());
        }
        visit::visit_macro(self, call);
    }
}

fn joined(path: &[String], last: impl ToString) -> Path {
    [path, &[last.to_string()]].concat()
}
