//! Fluent builders, a file for each.

use crate::{
    Error, Files, MARK,
    identifier::{Scope, pascal, snake, words},
    model::{Class, ClassId, Field, Type},
    naming::Library,
    text::{self, Astral},
};

const RUNTIME: [(&str, &str); 3] = [
    (
        "ApplyConfiguration",
        include_str!("../runtime/java/ApplyConfiguration.java"),
    ),
    (
        "IntOrString",
        include_str!("../runtime/java/IntOrString.java"),
    ),
    ("Quantity", include_str!("../runtime/java/Quantity.java")),
];

const KEYWORDS: &str = "abstract assert boolean break byte case catch char class const continue default do double \
    else enum extends false final finally float for goto if implements import instanceof int interface long native \
    new null package private protected public return short static strictfp super switch synchronized this throw \
    throws transient true try void volatile while";

const RESERVED_CLASSES: &str =
    "ApplyConfiguration Boolean IntOrString Integer List Long Map Number Object Quantity String";

/// Behind `get` and `with` no keyword matters, but there is `Object.getClass`.
const RESERVED_FIELDS: &str = "Class";

pub fn files(classes: Vec<Class>, root: &str) -> Result<Files, Error> {
    text::check_package(root, KEYWORDS)?;
    let library = Library::new(classes, RESERVED_CLASSES);
    let mut files = Files::new();
    for (name, source) in RUNTIME {
        files.insert(
            format!("{name}.java"),
            format!("// {MARK}\npackage {root};\n\n{source}"),
        );
    }
    for (id, name) in library.names.iter().enumerate() {
        let file = File {
            library: &library,
            root,
            id,
        };
        files.insert(format!("{}/{}.java", name.package, name.class), file.text());
    }
    Ok(files)
}

struct File<'a> {
    library: &'a Library<'a>,
    root: &'a str,
    id: ClassId,
}

impl File<'_> {
    fn text(&self) -> String {
        let (class, name) = (
            &self.library.classes[self.id],
            &self.library.names[self.id].class,
        );
        let mut out = format!(
            "// {MARK}\npackage {}.{};\n\n",
            self.root, self.library.names[self.id].package
        );
        out += &self.imports(class);
        out += &javadoc(class.doc, "");
        out += &format!("public final class {name} extends ApplyConfiguration<{name}> {{\n");
        out += &constants(class);
        out += &match class.kind {
            Some(kind) => format!(
                "  public {name}() {{ super({}, {}); }}\n",
                literal(&kind.api_version()),
                literal(kind.name())
            ),
            None => format!("  public {name}() {{}}\n"),
        };
        out += &format!(
            "\n  public static {name} fromManifest(Map<String, Object> manifest) {{ return new {name}().load(manifest); }}\n"
        );
        let mut scope = Scope::new(RESERVED_FIELDS);
        for (field, property) in class
            .fields
            .iter()
            .zip(scope.claim_fields(&class.fields, pascal))
        {
            out += &self.accessors(field, &property);
            if field.slot.nullable {
                let (null, wire) = (scope.claim(&format!("{property}Null")), literal(field.name));
                out += &format!(
                    "  public {name} with{null}() {{ return withField({wire}, null); }}\n"
                );
                out += &format!("  public boolean is{null}() {{ return holdsNull({wire}); }}\n");
            }
        }
        out + "}\n"
    }

    fn imports(&self, class: &Class) -> String {
        let mut out = format!("import {}.ApplyConfiguration;\n", self.root);
        for (name, of) in [
            ("IntOrString", Type::IntOrString),
            ("Quantity", Type::Quantity),
        ] {
            if class
                .fields
                .iter()
                .any(|field| *field.slot.of.innermost() == of)
            {
                out += &format!("import {}.{name};\n", self.root);
            }
        }
        if class.fields.iter().any(|field| has_list(&field.slot.of)) {
            out += "import java.util.List;\n";
        }
        out + "import java.util.Map;\n\n"
    }

    fn accessors(&self, field: &Field, property: &str) -> String {
        let (name, wire) = (&self.library.names[self.id].class, literal(field.name));
        let (of, reader) = self.type_and_reader(&field.slot.of);
        format!(
            "\n{}  public {name} with{property}({of} value) {{ return write({wire}, value); }}\n  \
             public {of} get{property}() {{ return read({wire}, {reader}); }}\n",
            javadoc(field.doc, "  ")
        )
    }

    /// The type's name, and the expression that makes it from plain JSON.
    fn type_and_reader(&self, of: &Type) -> (String, String) {
        let scalar = |name: &str| (name.to_owned(), format!("as({name}.class)"));
        match of {
            Type::String(_) => scalar("String"),
            Type::Int32 => scalar("Integer"),
            Type::Int64 => scalar("Long"),
            Type::Number => scalar("Number"),
            Type::Boolean => scalar("Boolean"),
            Type::IntOrString => scalar("IntOrString"),
            Type::Quantity => scalar("Quantity"),
            Type::Any => scalar("Object"),
            Type::List(item) => {
                let (name, reader) = self.type_and_reader(&item.of);
                (format!("List<{name}>"), format!("asList({reader})"))
            }
            Type::Map(value) => {
                let (name, reader) = self.type_and_reader(&value.of);
                (format!("Map<String, {name}>"), format!("asMap({reader})"))
            }
            Type::Class(id) => {
                let name = match &self.library.names[*id] {
                    name if name.package == self.library.names[self.id].package => {
                        name.class.clone()
                    }
                    name => format!("{}.{}.{}", self.root, name.package, name.class),
                };
                let reader = format!("asObject({name}::new)");
                (name, reader)
            }
        }
    }
}

fn has_list(of: &Type) -> bool {
    match of {
        Type::List(_) => true,
        Type::Map(value) => has_list(&value.of),
        _ => false,
    }
}

/// Such as `PROTOCOL_TCP`. An `enum` could not hold a value that is newer than the code.
fn constants(class: &Class) -> String {
    let mut scope = Scope::new("");
    let mut out = String::new();
    for field in &class.fields {
        for value in field.slot.of.known_values() {
            let name =
                snake(&[words(field.name), words(value)].concat().join(" ")).to_ascii_uppercase();
            out += &format!(
                "  public static final String {} = {};\n",
                scope.claim(&name),
                literal(value)
            );
        }
    }
    if out.is_empty() { out } else { out + "\n" }
}

fn literal(text: &str) -> String {
    text::literal(text, Astral::Surrogates)
}

fn javadoc(doc: &str, indent: &str) -> String {
    match &Vec::from_iter(text::lines(doc).iter().map(|line| escape(line)))[..] {
        [] => String::new(),
        [only] => format!("{indent}/** {only} */\n"),
        lines => {
            let mut out = format!("{indent}/**\n");
            let mut starts_paragraph = false;
            for line in lines {
                out += &match (line.is_empty(), starts_paragraph) {
                    (true, _) => format!("{indent} *\n"),
                    (false, true) => format!("{indent} * <p>{line}\n"),
                    (false, false) => format!("{indent} * {line}\n"),
                };
                starts_paragraph = line.is_empty();
            }
            format!("{out}{indent} */\n")
        }
    }
}

/// Even in a comment javac reads `\u` and `@deprecated`, and before version 18 its encoding is the platform's.
fn escape(line: &str) -> String {
    let mut out = String::new();
    for c in text::markup(line).replace("*/", "*&#47;").chars() {
        if c.is_ascii() && c != '\\' && c != '@' {
            out.push(c);
        } else {
            out += &format!("&#{};", u32::from(c));
        }
    }
    out
}
