//! Which requests are sure to be answered at once.

use super::path::ResourcePath;
use super::request::Request;
use crate::admission::Admission;
use crate::cluster::Cluster;
use crate::kinds::{DEFINITIONS, MUTATING_WEBHOOKS, POLICIES, VALIDATING_WEBHOOKS};
use crate::names::api_version;

/// A write of this many bytes takes milliseconds.
const MOST_BYTES: usize = 32 << 10;

/// A write of one of these compiles its CEL.
const WITH_RULES: [&str; 4] = [
    DEFINITIONS,
    MUTATING_WEBHOOKS,
    POLICIES,
    VALIDATING_WEBHOOKS,
];

/// Whether the request is small and for one built-in object, with no rule or webhook to wait for.
pub fn is_brief(cluster: &Cluster, request: &Request) -> bool {
    let segments: Vec<_> = request.segments.iter().map(String::as_str).collect();
    let Ok(Some(path)) = ResourcePath::parse(&segments) else {
        return false;
    };
    let api_version = api_version(path.group, path.version);
    let Some(resource) = cluster.catalog.find(&api_version, path.plural) else {
        return false;
    };

    // A delete may take a whole namespace with it.
    let is_for_one = matches!(
        path.verb(request),
        Ok("get" | "create" | "update" | "patch")
    );
    let may_meet_rules = resource.definition().is_some()
        || WITH_RULES.contains(&resource.collection.as_str())
        || Admission::is_configured(cluster);

    is_for_one && !may_meet_rules && request.body_size() <= MOST_BYTES
}

#[cfg(test)]
mod tests {
    use futures::executor::block_on;
    use serde_json::json;

    use super::*;

    const MAPS: &str = "/api/v1/namespaces/default/configmaps";
    const MAP: &str = "/api/v1/namespaces/default/configmaps/a";

    fn request(method: &str, path: &str, bytes: usize) -> Request {
        let request = http::Request::builder().method(method).uri(path);
        let request = request.body(" ".repeat(bytes)).unwrap();
        block_on(Request::read(request)).ok().unwrap()
    }

    #[test]
    fn only_a_small_request_for_one_built_in_object_is_brief() {
        let mut cluster = Cluster::with(vec![]);
        cluster.catalog.define(&json!({
            "metadata": {"name": "sites.example.com"},
            "spec": {
                "group": "example.com",
                "scope": "Cluster",
                "names": {"kind": "Site", "plural": "sites"},
                "versions": [{"name": "v1", "served": true, "schema": {"openAPIV3Schema": {"type": "object"}}}],
            },
        }));
        assert!(cluster.catalog.find("example.com/v1", "sites").is_some());

        #[rustfmt::skip]
        let rows = [
            ("GET", MAP, 0, true),
            ("POST", MAPS, 100, true),
            ("PATCH", MAP, MOST_BYTES, true),
            ("PATCH", MAP, MOST_BYTES + 1, false),
            ("GET", MAPS, 0, false),
            ("DELETE", "/api/v1/namespaces/shop", 0, false),
            ("GET", "/openapi/v2", 0, false),
            ("PATCH", "/apis/example.com/v1/sites/a", 100, false),
            ("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", 100, false),
        ];
        for (method, path, bytes, expected) in rows {
            let request = request(method, path, bytes);
            assert_eq!(is_brief(&cluster, &request), expected, "{method} {path}");
        }
    }

    #[test]
    fn no_write_is_brief_once_admission_is_configured() {
        for kind in [
            "MutatingWebhookConfiguration",
            "ValidatingWebhookConfiguration",
            "ValidatingAdmissionPolicyBinding",
        ] {
            let cluster = Cluster::with(vec![json!({
                "apiVersion": "admissionregistration.k8s.io/v1",
                "kind": kind,
                "metadata": {"name": "a"},
            })]);
            assert!(!is_brief(&cluster, &request("PATCH", MAP, 100)), "{kind}");
        }
    }
}
