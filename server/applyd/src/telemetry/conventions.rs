//! OpenTelemetry's semantic conventions, where they contradict our first names.
//!
//! Every other name of theirs is written beside ours.

use std::{env, sync::LazyLock};

/// What OTEL_SEMCONV_STABILITY_OPT_IN has asked for.
pub struct OptIn {
    /// A span's `rpc.method` has the service's name before it.
    pub rpc: bool,
    /// A request's span is named after its HTTP method.
    pub http: bool,
}

pub static OPT_IN: LazyLock<OptIn> = LazyLock::new(|| {
    let list = env::var("OTEL_SEMCONV_STABILITY_OPT_IN").unwrap_or_default();
    let has = |name| {
        list.split(',')
            .any(|it| it.trim().trim_end_matches("/dup") == name)
    };

    OptIn {
        rpc: has("rpc"),
        http: has("http"),
    }
});
