//! Finding the Kubernetes programs.

use std::env;
use std::path::{self, PathBuf};

use anyhow::{Context, Result};

/// Finds a program such as `etcd` or `kubectl`, in `KUBEBUILDER_ASSETS` or else on `PATH`.
pub fn program(name: &str) -> Result<PathBuf> {
    let assets = env::var_os("KUBEBUILDER_ASSETS").map(PathBuf::from);
    let search_path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = assets
        .into_iter()
        .chain(env::split_paths(&search_path))
        .map(|dir| dir.join(name));
    let found = candidates.find(|file| file.is_file()).with_context(|| {
        format!(
            "{name} is neither in KUBEBUILDER_ASSETS nor on PATH. Run the tests with `make test`, which \
             installs it, or install kubernetes-server, kubernetes-client, etcd and grpcurl from conda-forge, \
             and for helm3 and helm4 run `make helms`"
        )
    })?;
    Ok(path::absolute(found)?)
}
