//! The bounds on a request.

/// The real server's limit on a request's body.
pub const BODY_LIMIT: usize = 3 * 1024 * 1024;
/// How deeply a body, or a patched object, may nest.
pub const DEPTH_LIMIT: usize = 128;
