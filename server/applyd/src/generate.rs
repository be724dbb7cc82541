//! `applyd generate`: typed apply configurations from CRD files, a cluster or the built-in schemas.

mod folder;
mod sources;

use std::path::PathBuf;

use anyhow::ensure;
use applyd_codegen::Language;

use self::{folder::Folder, sources::Sources};

#[derive(clap::Args)]
pub struct Options {
    /// The language to write
    #[arg(long)]
    language: LanguageName,
    /// The folder to fill. It holds generated files only; those no longer needed are removed
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The folder's Java package or C# namespace [default: generated, Generated]
    #[arg(long, value_name = "NAME")]
    package: Option<String>,
    /// Write nothing, and exit with 1 if the folder is not up to date
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LanguageName {
    Python,
    Java,
    Csharp,
}

impl Options {
    fn language(&self) -> anyhow::Result<Language> {
        let package = |default: &str| self.package.clone().unwrap_or_else(|| default.to_owned());
        Ok(match self.language {
            LanguageName::Python => {
                ensure!(
                    self.package.is_none(),
                    "--package is not for Python, where the folder names the package"
                );
                Language::Python
            }
            LanguageName::Java => Language::Java {
                package: package("generated"),
            },
            LanguageName::Csharp => Language::CSharp {
                namespace: package("Generated"),
            },
        })
    }
}

/// Everything that can be wrong with the input is found before the first file is written.
pub async fn run(options: Options) -> anyhow::Result<()> {
    let language = options.language()?;
    let (schemas, kinds) = options.sources.load().await?;
    let files = applyd_codegen::generate(&schemas, &kinds, &language)?;
    let folder = Folder::compare(&options.out, &files)?;
    if options.check {
        let differences = folder.differences();
        for difference in &differences {
            eprintln!("{difference}");
        }
        ensure!(
            differences.is_empty(),
            "{:?} is not up to date: run this without --check",
            options.out
        );
    } else {
        folder.update()?;
    }
    Ok(())
}
