//! What `snapshot/take.py` took from a real server. Each part is unpacked when first used.

use std::io::Read;
use std::sync::{LazyLock, OnceLock};

use applyd_merge::SchemaSet;
use flate2::read::GzDecoder;
use serde_json::Value;

use crate::go::{GoType, Types};

/// `version` as `/version` has it, and `groups` as aggregated discovery has them.
pub static SERVER: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_slice(&unpack(include_bytes!("../../snapshot/server.json.gz")))
        .expect("the snapshot is JSON")
});

/// What a new server holds beside its namespaces, without uids, times and resourceVersions.
pub fn initial_objects() -> Vec<Value> {
    serde_json::from_slice(&unpack(include_bytes!("../../snapshot/objects.json.gz")))
        .expect("the snapshot is JSON")
}

/// The schemas of one group-version.
pub struct Package {
    group: &'static str,
    version: &'static str,
    compressed: &'static [u8],
    parsed: OnceLock<(SchemaSet, Types)>,
}

macro_rules! packages {
    ($($group:literal $version:literal),* $(,)?) => {
        [$(Package {
            group: $group,
            version: $version,
            compressed: include_bytes!(concat!("../../snapshot/", $group, "_", $version, ".json.gz")),
            parsed: OnceLock::new(),
        }),*]
    };
}

static PACKAGES: [Package; 22] = packages![
    "admissionregistration.k8s.io" "v1",
    "apiextensions.k8s.io" "v1",
    "apiregistration.k8s.io" "v1",
    "apps" "v1",
    "authentication.k8s.io" "v1",
    "authorization.k8s.io" "v1",
    "autoscaling" "v1",
    "autoscaling" "v2",
    "batch" "v1",
    "certificates.k8s.io" "v1",
    "coordination.k8s.io" "v1",
    "core" "v1",
    "discovery.k8s.io" "v1",
    "events.k8s.io" "v1",
    "flowcontrol.apiserver.k8s.io" "v1",
    "networking.k8s.io" "v1",
    "node.k8s.io" "v1",
    "policy" "v1",
    "rbac.authorization.k8s.io" "v1",
    "resource.k8s.io" "v1",
    "scheduling.k8s.io" "v1",
    "storage.k8s.io" "v1",
];

impl Package {
    pub fn find(api_version: &str) -> Option<&'static Self> {
        let name = api_version.split_once('/').unwrap_or(("core", api_version));
        PACKAGES
            .iter()
            .find(|package| (package.group, package.version) == name)
    }

    /// The body of a subresource is described by the packages that have that, and not by its own.
    pub fn of_kind(api_version: &str, kind: &str) -> Option<&'static Self> {
        Self::find(match kind {
            "Scale" => "apps/v1",
            "Eviction" | "TokenRequest" => "v1",
            _ => api_version,
        })
    }

    pub fn openapi(&self) -> Vec<u8> {
        unpack(self.compressed)
    }

    pub fn parsed(&self) -> &(SchemaSet, Types) {
        self.parsed.get_or_init(|| {
            let document = self.openapi();
            let schemas = SchemaSet::from_openapi(&document).expect("the snapshot is OpenAPI");
            (
                schemas,
                Types::from_openapi(&document).expect("the snapshot is OpenAPI"),
            )
        })
    }
}

/// A struct that every package has, such as ObjectMeta, from one that is quick to unpack.
pub fn meta_type(name: &str) -> Option<GoType> {
    Package::find("coordination.k8s.io/v1")?
        .parsed()
        .1
        .named(name)
}

/// The struct of a body that says what it is.
pub fn type_of(api_version: &str, kind: &str) -> Option<GoType> {
    match kind {
        // A client gives it the version of whatever it deletes.
        "DeleteOptions" => meta_type(kind),
        _ => Package::of_kind(api_version, kind)?.parsed().1.named(kind),
    }
}

fn unpack(compressed: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    GzDecoder::new(compressed)
        .read_to_end(&mut text)
        .expect("the snapshot is gzip");
    text
}
